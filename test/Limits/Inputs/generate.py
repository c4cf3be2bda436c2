"""Writes the programs of one group, near a limit and past it: generate.py GROUP"""

import json
import sys
from pathlib import Path

COUNT = "kernel count(inout y: u32[4]) grid(1) { y[0] += 1; }\n"


def kernel(body, parameters=""):
    return f"kernel k(a: u32 = 3, out y: u32[4], {parameters}) grid(1) {{ {body} }}\n"


def lines(pattern, n):
    """In the pattern, {0} counts from 1, and {1} is the number before."""
    return "".join(pattern.format(i + 1, i) + "\n" for i in range(n))


def backwards(pattern, n):
    return "".join(reversed(lines(pattern, n).splitlines(keepends=True)))


def pipelines(body, n, order=lines):
    first = COUNT + "pipeline p0(inout y: u32[4]) { count(y); }\n"
    calls = order("pipeline p{0}(inout y: u32[4]) {{ " + body + " }}", n)
    return first + calls + f"pipeline top(out y: u32[4]) {{ p{n}(y); }}"


def write(prefix, programs):
    for name, text in programs.items():
        Path(f"{prefix}-{name}").write_text(text)


def nested(n):
    """About n levels each. All give y[0] = 3."""
    links = n // 3
    # Each of these calls adds fifteen levels if its returns become conditions.
    calls = n // 10 if n < 1000 else n
    returns = "".join(f"if x == {k} {{{{ return 0; }}}}" for k in range(4, 19))
    return {
        "parentheses": kernel("y[0] = " + "(" * n + "a" + ")" * n + ";"),
        "unary": kernel("y[0] = " + "~" * n + "a;"),
        "chain": kernel("y[0] = a" + " ^ y[1]" * n + ";"),
        "indices": kernel("y[0] = a + " + "y[" * n + "a" + "]" * n + ";"),
        "blocks": kernel("{" * n + "y[0] = a;" + "}" * n),
        "ifs": kernel(lines("if a != {0}0 {{", n) + "y[0] = a;" + "}" * n),
        "else": kernel(lines("if a == {0}0 {{ y[1] = a; }} else", n) + "{ y[0] = a; }"),
        "constants": kernel(f"y[0] = C{links};")
        + backwards("const C{} = C{} * 1;", links)
        + "const C0 = 3;",
        "calls": kernel(f"y[0] = f{links}_(a);")
        + backwards("fn f{}_(x: u32) -> u32 {{ return f{}_(x); }}", links)
        + "fn f0_(x: u32) -> u32 { return x; }",
        "returns": "fn f0_(x: u32) -> u32 { return x; }"
        + lines("fn f{}_(x: u32) -> u32 {{" + returns + "return f{}_(x); }}", calls)
        + kernel(f"y[0] = f{calls}_(a);"),
        "pipelines": pipelines("p{1}(y);", links).replace("+= 1", "= 3"),
    }


def depth():
    write("near", nested(990))
    write("past", nested(3000))
    write(
        "past",
        {
            "types": "type T = " + "vec2<" * 3000 + "f32" + ">" * 3000 + ";",
            "shapes": kernel("", lines("out b{1}: u32[len(b{0})],", 3000) + "out b3000: u32[1]"),
            "multiplied": "fn f0_(x: u32) -> u32 { return x; }"
            + lines("fn f{}_(x: u32) -> u32 {{ return " + "~" * 100 + "f{}_(x); }}", 100),
            "deep-pipelines": pipelines("{{" * 100 + "p{1}(y);" + "}}" * 100, 100),
        },
    )


def nodes():
    def functions(n):
        return "fn f0_() { }" + lines("fn f{0}_() {{ f{1}_(); f{1}_(); }}", n)

    def vectors(n):
        return "const V0 = vec2<u32>(1, 2);" + lines("const V{0} = V{1} + V{1};", n)

    scalars = lines("s{0}: u32 = 0,", 2000)
    past = {
        "functions": functions(64) + kernel("f64_();"),
        "pipelines": pipelines("p{1}(y); p{1}(y);", 64),
        "constants": vectors(64),
        # In each of these, no single part is past the limit.
        "many-kernels": functions(14) + lines("kernel k{0}() {{ f14_(); }}", 100),
        "many-functions": vectors(10) + lines("fn g{0}() -> u32 {{ return V10.x; }}", 1000),
        "many-shapes": vectors(10) + kernel("", lines("in x{0}: u32[V10.x],", 1000)),
        "many-launches": f"kernel k({scalars}) {{ }} pipeline p() {{ {'k();' * 1000} }}",
    }
    write("past", past)
    near = {
        "lets": kernel(
            "let v0 = a + y[1];" + lines("let v{0} = v{1} + v{1} - v{1};", 200) + "y[0] = v200;"
        ),
        "constants": "const C0 = 3.0;"
        + lines("const C{0} = C{1} + C{1} - C{1};", 200)
        + kernel("y[0] = u32(C200);"),
        "functions": functions(16) + kernel("f16_(); y[0] = a;"),
        "unrolled": kernel(
            "y[0] = a;" + "if a == 0 {" + "@unroll for i in 0..10 {" * 30 + "y[i] = a;" + "}" * 31
        ),
    }
    write("near", near)


def counts():
    for prefix, n in (("near", 4096), ("past", 4097)):
        programs = {
            "kernels": lines("kernel k{0}() {{ }}", n),
            "kernels-cuts": kernel("barrier(grid);" * (n - 1)),
            "parameters": kernel("", lines("s{0}: u32,", n - 2)),
            "parameters-sizes": kernel("", lines("in x{0}: u32[n{0}],", (n - 1) // 2)),
        }
        write(prefix, programs)
    for prefix, n in (("near", 1024), ("past", 1025)):
        word = "w" * n
        programs = {
            "word-kernel": f"kernel {word}() {{ }}",
            "word-parameter": kernel("", f"{word}: u32"),
            "word-variable": kernel(f"let {word} = 1;"),
            "word-message": kernel(f'assert(a > 0, "{word}");'),
            "word-number": kernel(f"let x = 0.{'1' * (n - 2)};"),
            "word-json": json.dumps(
                {
                    "format": "vyre-program",
                    "version": 1,
                    "kernels": [{"name": word, "parameters": [], "body": []}],
                }
            ),
        }
        write(prefix, programs)
    for prefix, n in (("near", 16), ("past", 17)):
        write(prefix, {"dimensions": kernel("", f"in x: u32[{'1, ' * n}]")})
    for prefix, n in (("near", 2**16 - 1), ("past", 2**16)):
        write(prefix, {"elements": kernel("", f"in x: u8[65536, {n}]")})


def imports():
    """Each file imports the two before it, so there are very many paths to the first."""
    for n in range(1, 1002):
        Path(f"{n}.vyre").write_text(
            "".join(f'import "{before}.vyre";' for before in (n - 1, n - 2) if before > 0)
            + f"const C{n} = {n};"
        )
    write("near", {"imports": 'import "1000.vyre";' + kernel("y[0] = C3;")})
    write("past", {"imports": 'import "1001.vyre";' + kernel("y[0] = C3;")})


globals()[sys.argv[1]]()
