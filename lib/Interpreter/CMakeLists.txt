vyre_add_library(Interpreter
  SOURCES
    Accesses.cpp
    Checker.cpp
    Dependences.cpp
    Device.cpp
    Expressions.cpp
    Grid.cpp
    Interpret.cpp
    Machine.cpp
    Memory.cpp
    Operators.cpp
    Reporter.cpp
    Shadow.cpp
    Statements.cpp
    Values.cpp
  USES Runtime)
