" Highlights vyre programs. Most built-in words may also be names, so these count only where the
" text around them fits.

if exists('b:current_syntax')
  finish
endif

syntax keyword vyreKeyword kernel pipeline fn const let var if else for while break continue
syntax keyword vyreKeyword return
syntax match vyreKeyword /\v<(import|region)\ze\s+"|<(grid|workgroup)\ze\s*\(/
syntax match vyreKeyword /\v<type\ze\s+\w+\s*\=|(\.\..*\s)@80<=step\ze\s+[[:alnum:](]/
syntax match vyreKeyword /\v<import\ze\s+std\.|(<import\s.*\s)@200<=as>|<struct\ze\s+\w+\s*[{<]/
syntax match vyreStorage /\v<(in|out|inout|uniform|persistent|push|shared|local|temp)\ze\s+[[:alnum:]_`(]/

syntax keyword vyreType bool u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64 vec2 vec3 vec4
syntax keyword vyreConstant true false inf nan relaxed acquire release acq_rel seq_cst
syntax keyword vyreId global_id grid_size local_id group_id group_count lane_id subgroup_size
syntax keyword vyreId subgroup_id subgroup_count rank rank_count

syntax match vyreCall /\v<%(%(grid|workgroup|in)>)@!\h\w*\ze%(\<\w+\>)?\(/ contains=vyreFunction
syntax keyword vyreFunction contained len bitcast barrier const_assert select min max clamp abs
syntax keyword vyreFunction contained sign popcount clz ctz reverse_bits rotate_left rotate_right
syntax keyword vyreFunction contained mul_high abs_diff saturating_add saturating_sub
syntax keyword vyreFunction contained saturating_mul fma floor ceil trunc round copysign is_nan
syntax keyword vyreFunction contained is_inf is_finite sqrt rsqrt exp exp2 expm1 log log2 log1p
syntax keyword vyreFunction contained pow erf sin cos tan asin acos atan atan2 sinh cosh tanh
syntax keyword vyreFunction contained subgroup_add subgroup_mul subgroup_min subgroup_max
syntax keyword vyreFunction contained subgroup_and subgroup_or subgroup_xor subgroup_inclusive_add
syntax keyword vyreFunction contained subgroup_exclusive_add subgroup_ballot subgroup_shuffle
syntax keyword vyreFunction contained ceil_root atomic_add atomic_min atomic_max atomic_and
syntax keyword vyreFunction contained atomic_or atomic_xor atomic_nand atomic_exchange
syntax keyword vyreFunction contained atomic_compare_exchange atomic_load atomic_store assert trap
syntax keyword vyreFunction contained resume print append async_load async_store async_wait all_reduce
syntax keyword vyreFunction contained all_gather reduce_scatter broadcast indirect_dispatch copy
syntax keyword vyreFunction contained swap reduce
syntax keyword vyreFunction contained dot cross length normalize mix reverse

syntax match vyreAttribute /@\h\w*/
syntax match vyreNumber /\v<(0x[[:xdigit:]_]+|0b[01_]+|\d[0-9_]*(\.\d[0-9_]*)?([eE][-+]?\d+)?)(b?[uif]\d+)?>/
syntax match vyreNumber /\v[[:alnum:]_.]@1<!\.\d[0-9_]*([eE][-+]?\d+)?(b?f\d+)?>/
syntax match vyreEscape /\v\\(x\x\x|.)/ contained
syntax region vyreString start=/"/ end=/"/ oneline contains=vyreEscape
syntax match vyreCharacter /\v'(\\x\x\x|\\.|[^'\\])'/
syntax region vyreQuotedName start=/`/ end=/`/ oneline contains=vyreEscape
syntax match vyreComment "//.*" contains=@Spell
syntax region vyreBlockComment start="/\*" end="\*/" contains=vyreBlockComment,@Spell
syntax sync fromstart

highlight default link vyreKeyword Statement
highlight default link vyreStorage StorageClass
highlight default link vyreType Type
highlight default link vyreConstant Constant
highlight default link vyreId Identifier
highlight default link vyreFunction Function
highlight default link vyreAttribute PreProc
highlight default link vyreNumber Number
highlight default link vyreEscape SpecialChar
highlight default link vyreString String
highlight default link vyreCharacter Character
highlight default link vyreComment Comment
highlight default link vyreBlockComment Comment

let b:current_syntax = 'vyre'
