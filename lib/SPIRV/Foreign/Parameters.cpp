#include "Parameters.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

namespace vyre::spirv {
namespace {

/// What NVIDIA allows a uniform block; it bounds the numbers that are listed one by one.
constexpr uint64_t MostConstantBytes = 65536;

/// The descriptor set and the binding.
using Slot = std::pair<uint32_t, uint32_t>;
constexpr Slot PushSlot = {UINT32_MAX, UINT32_MAX};

/// The names that a block or a member answers to. The best comes first, and the last is its alone.
struct Nameable {
  std::string *Name;
  std::vector<std::string> Candidates;
};

class BlockReader {
public:
  BlockReader(const Shader &Module, ArrayRef<std::string> Supplied)
      : Module(Module), Supplied(Supplied) {}

  Expected<std::vector<ShaderBlock>> run(const ShaderEntry &Entry) {
    for (const UsedVariable &Variable : Entry.Variables)
      VYRE_CHECK(add(Variable));
    for (auto &[Where, Block] : Blocks)
      VYRE_CHECK(findNames(Where, Block));
    VYRE_CHECK(chooseNames());
    const auto InOrder = llvm::make_second_range(Blocks);
    return std::vector(InOrder.begin(), InOrder.end());
  }

private:
  Error add(const UsedVariable &Variable) {
    using enum spv::StorageClass;
    const spv::StorageClass Storage = Variable.storage();
    if (!llvm::is_contained({StorageBuffer, Uniform, UniformConstant, PushConstant}, Storage))
      return Error::success();
    const uint32_t Id = Variable.id();
    const LaidOutType Ty = Module.typeOf(*Variable.Declared);
    const std::optional<uint32_t> Set = Module.decoration(Id, spv::Decoration::DescriptorSet);
    const std::optional<uint32_t> Binding = Module.decoration(Id, spv::Decoration::Binding);
    if (Module.membersOf(Ty).empty() || (Storage != PushConstant && (!Set || !Binding)))
      return cannotRun("'{}' at binding {} is an image, a sampler or an array of descriptors; "
                       "only single buffers can be bound",
                       Module.nameOf(Id), Binding.value_or(0));

    // Before SPIR-V 1.3 a storage buffer is a Uniform variable of a BufferBlock.
    const ShaderBlock::Kind Is =
        Storage == PushConstant ? ShaderBlock::Kind::Push
        : Storage == StorageBuffer || Module.decoration(Ty.Id, spv::Decoration::BufferBlock)
            ? ShaderBlock::Kind::Storage
            : ShaderBlock::Kind::Uniform;
    const Slot Where = Set && Binding ? Slot(*Set, *Binding) : PushSlot;
    ShaderBlock &Block =
        Blocks.insert({Where, {Is, Variable, Module.contentsOf(Ty), {}}}).first->second;
    if (Block.Is != Is)
      return badInput("binding {} is both a uniform and a storage buffer; give each its own",
                      Where.second);
    Block.Ids.push_back(Id);
    Block.Variable.IsRead |= Variable.IsRead;
    Block.Variable.IsWritten |= Variable.IsWritten;
    return Error::success();
  }

  bool isSupplied(const std::string &Name) const {
    return !Name.empty() && llvm::is_contained(Supplied, Name);
  }

  Error findNames(Slot Where, ShaderBlock &Block) {
    const LaidOutType Ty = Module.typeOf(*Block.Variable.Declared);
    const std::vector<Member> Members = Module.membersOf(Ty);
    const StringRef Instance = Module.nameOf(Block.Variable.id());
    std::vector<std::string> Names = {Instance.str(), Module.nameOf(Ty.Id).str()};
    if (Where != PushSlot)
      Names.push_back(llvm::utostr(Where.second));
    Names.push_back(Where == PushSlot ? "push" : compose("{}.{}", Where.first, Where.second));

    if (Block.Is == ShaderBlock::Kind::Storage ||
        (Block.Is == ShaderBlock::Kind::Uniform &&
         llvm::any_of(Names, [&](const std::string &Name) { return isSupplied(Name); }))) {
      if (Members.size() == 1)
        Names.insert(Names.begin() + 1, Members.front().Name);
      ToName.push_back({&Block.Name, Names});
      return Error::success();
    }

    Block.Name = Names.back();
    if (Block.Holds.Bytes > MostConstantBytes)
      return cannotRun("the block '{}' has {} bytes of constants, and the most is {}; make it a "
                       "storage buffer",
                       Module.nameOf(Ty.Id), Block.Holds.Bytes, MostConstantBytes);
    addMembers(Block, "", Ty, 0);
    for (ConstantMember &Each : Block.Members) {
      Nameable Next = {&Each.Name, {Each.Name}};
      for (const std::string &Qualifier : Names)
        if (!Qualifier.empty())
          Next.Candidates.push_back(compose("{}.{}", Qualifier, Each.Name));
      ToName.push_back(std::move(Next));
    }
    return Error::success();
  }

  /// The numbers of arrays, vectors and matrices gather under one path, a matrix by columns.
  void addMembers(ShaderBlock &Block, const std::string &Path, LaidOutType Ty, uint64_t Offset) {
    if (const std::optional<Type> Scalar = Module.asScalar(Ty)) {
      auto Found = std::ranges::find(Block.Members, Path, &ConstantMember::Name);
      if (Found == Block.Members.end())
        Found = Block.Members.insert(Found, {Path, *Scalar, {}});
      Found->Offsets.push_back(Offset);
    } else if (const std::optional<Sequence> Elements = Module.asSequence(Ty)) {
      for (uint64_t Index = 0; Index < Elements->Count.value_or(0); ++Index)
        addMembers(Block, Path, Elements->Element, Offset + Index * Elements->Stride);
    }
    for (const auto [Index, Each] : llvm::enumerate(Module.membersOf(Ty))) {
      const std::string Step = Each.Name.empty() ? compose("member{}", Index) : Each.Name;
      addMembers(Block, Path.empty() ? Step : compose("{}.{}", Path, Step), Each.Ty,
                 Offset + Each.Offset);
    }
  }

  /// Each takes a name that is its alone: the caller's, or else the best. A variable's own name is
  /// never another's alias, though in HLSL it also names a block type that others share.
  Error chooseNames() {
    std::map<std::string, std::set<const Nameable *>> Owners;
    for (const Nameable &Each : ToName)
      Owners[Each.Candidates.front()].insert(&Each);
    const auto Proper = Owners;
    for (const Nameable &Each : ToName)
      for (const std::string &Name : Each.Candidates)
        if (!Proper.contains(Name))
          Owners[Name].insert(&Each);
    for (const Nameable &Each : ToName) {
      std::vector<std::string> Own = Each.Candidates;
      llvm::erase_if(Own, [&](const std::string &Name) {
        return Name.empty() || Owners[Name] != std::set{&Each};
      });
      if (Own.empty())
        return badInput("several parameters are named '{}'; rename one", Each.Candidates.back());
      const auto Used = llvm::find_if(Own, [&](const auto &Name) { return isSupplied(Name); });
      *Each.Name = Used == Own.end() ? Own.front() : *Used;
    }
    return Error::success();
  }

  const Shader &Module;
  ArrayRef<std::string> Supplied;
  std::map<Slot, ShaderBlock> Blocks;
  std::vector<Nameable> ToName;
};

} // namespace

Expected<std::vector<ShaderBlock>> blocksOf(const Shader &Module, const ShaderEntry &Entry,
                                            ArrayRef<std::string> Supplied) {
  return BlockReader(Module, Supplied).run(Entry);
}

} // namespace vyre::spirv
