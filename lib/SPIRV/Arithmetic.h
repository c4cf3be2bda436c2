// The instructions for operators and conversions.

#ifndef VYRE_LIB_SPIRV_ARITHMETIC_H
#define VYRE_LIB_SPIRV_ARITHMETIC_H

#include "FunctionWriter.h"

#include "vyre/IR/Ops.h"

namespace vyre::spirv {

class Arithmetic {
public:
  Arithmetic(ModuleWriter &Module, FunctionWriter &Code) : Module(Module), Code(Code) {}

  /// `T` is the type that the operands share.
  Id apply(Op Operator, Type T, ArrayRef<Id> Arguments);
  Id convert(Id From, Type FromType, Type To);
  /// A sign extension that a driver does not know for one.
  Id extendBySum(Id From, Type FromType, Type To);
  Id bitcast(Id From, Type FromType, Type To);

  /// Between a value and the form in which memory holds it: a word for a bool or a narrow
  /// parameter, and an integer for a float that atomics treat as bits.
  Id fromStored(Id Stored, Type StoredType, Type To);
  Id toStored(Id Plain, Type PlainType, Type StoredType);

  Id constant(Type T, Int128 Number) {
    return Module.constant(Value::fromInteger(T.scalar(), Number), T.lanes());
  }

private:
  Id applyAcrossSubgroup(Op Operator, spv::Op Opcode, Type T, ArrayRef<Id> Arguments);
  Id orderByHalves(Op Operator, Type T, Id Left, Id Right);
  Id ballot(Id Condition);

  ModuleWriter &Module;
  FunctionWriter &Code;
};

} // namespace vyre::spirv

#endif // VYRE_LIB_SPIRV_ARITHMETIC_H
