// Expressions, statements and parameters as JSON, which programs and the ABI spell alike.

#ifndef VYRE_FORMAT_JSONCODEC_H
#define VYRE_FORMAT_JSONCODEC_H

#include "vyre/IR/Builder.h"
#include "vyre/IR/Scope.h"
#include "vyre/Support/JsonReader.h"

#include <array>
#include <functional>
#include <optional>
#include <vector>

namespace vyre {

inline constexpr JsonFormat ProgramFormat = {"vyre-program", 2};

/// The oldest version of a program or an ABI that can hold these parameters and statements.
unsigned oldestJsonVersion(ArrayRef<const Decl *> Params, Block Body);
unsigned oldestJsonVersion(const Module &M);

class JsonEncoder {
public:
  using Namer = std::function<StringRef(const Decl *)>;

  /// With `Files`, nodes carry their locations.
  explicit JsonEncoder(Namer NameOf, const Sources *Files = nullptr)
      : NameOf(std::move(NameOf)), Files(Files) {}

  /// What `Encode` gives, with a "loc" if it needs one.
  Json located(Location Loc, function_ref<Json()> Encode) const;

  Json name(const Decl *D) const { return NameOf(D); }
  Json expr(const Expr *E) const;
  Json exprs(ArrayRef<const Expr *> List) const;
  Json block(Block Body) const;

  /// May spell a statement in a way of its own.
  std::function<std::optional<Json>(const Stmt *)> Respell;

  /// These add members to an object and hand it back.
  Json access(Json Object, StringRef Key, const Access &Place,
              ArrayRef<const Expr *> Indices) const;
  Json bufferDetails(Json Object, const Buffer &Declared) const;
  Json signature(Json Object, ArrayRef<const Variable *> Sizes,
                 ArrayRef<const Decl *> Params) const;

private:
  Json exprWithoutNote(const Expr *E) const;
  Json parameter(const Decl *Param) const;

  Namer NameOf;
  const Sources *Files;
  mutable Place Enclosing;
};

/// What cannot be read is reported, and stands in the result with the type Invalid.
class JsonDecoder {
public:
  explicit JsonDecoder(Context &Ctx) : B(Ctx) {}

  struct Signature {
    std::vector<const Variable *> Sizes;
    std::vector<const Decl *> Params;
  };

  struct Element {
    Access Place;
    ExprList Indices;
  };

  /// Reads "sizes" and "parameters" into the open scope. A "scalar" gets the role `ScalarRole`.
  Signature signature(JsonObject &Owner, VariableKind ScalarRole);
  /// Reads what JsonEncoder::bufferDetails() adds.
  void bufferDetails(JsonObject &Object, Buffer &Draft);

  Block block(JsonNode Source);
  const Expr *expr(JsonNode Source);
  ExprList exprs(JsonNode Source, size_t Least = 0, size_t Most = SIZE_MAX);
  /// Exactly `Count` expressions, even after an error.
  ExprList operands(JsonNode Source, size_t Count);
  Element access(JsonNode Name, JsonObject &Object);

  /// These look a name up in the open scopes.
  const Decl *decl(JsonNode Name);
  const Variable *variable(JsonNode Name);
  const Buffer *buffer(JsonNode Name);
  const Function *function(JsonNode Name) const;

  /// Calls `Read` with the object's "loc" in force.
  void located(JsonObject &Object, function_ref<void()> Read);
  /// The location that is in force, or else the path to the node.
  Location locationOf(const JsonNode &Source) const {
    return Enclosing.isKnown() ? Enclosing : Source.loc();
  }
  /// Calls `Read` one level further down the tree, unless that would pass the limit.
  void descend(JsonObject &Object, function_ref<void()> Read);

  Builder B;
  ScopeStack<const Decl *> Names;
  ScopeStack<const Function *> Functions;
  /// Has the first look at each statement, and says whether it has read it.
  std::function<bool(JsonObject &)> ReadRespelt;

private:
  const Expr *objectExpr(JsonNode Source);
  BufferAttributes attributes(JsonObject &Object);

  unsigned Depth = 0;
  Location Enclosing;
  StringRef File;
};

void addAttributes(Json &Object, const BufferAttributes &Claimed);

Type readType(JsonNode Source);
/// Three numbers, none of them zero.
Dim3 readDim3(JsonNode Source);

template <typename Enum>
std::optional<Enum> readEnum(JsonNode Source, StringRef What) {
  const std::optional<size_t> Index = Source.asOneOf(spellings<Enum>(), What);
  return Index ? std::optional(static_cast<Enum>(*Index)) : std::nullopt;
}

/// A kind of object, such as `{"len": "a"}`: the key that tags it, and the function that reads it.
template <typename Reader>
struct JsonForm {
  StringRef Key;
  Reader Read;
};

/// The form that an object has, or null after reporting that it has none.
template <typename Reader, size_t Count>
const JsonForm<Reader> *formOf(JsonObject &Object, const std::array<JsonForm<Reader>, Count> &Forms,
                               StringRef What) {
  std::array<StringRef, Count> Keys;
  llvm::transform(Forms, Keys.begin(), [](const JsonForm<Reader> &Form) { return Form.Key; });
  const std::optional<size_t> Index = Object.tag(Keys, What);
  return Index ? &Forms[*Index] : nullptr;
}

} // namespace vyre

#endif // VYRE_FORMAT_JSONCODEC_H
