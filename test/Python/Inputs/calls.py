"""The package as its users see it. The argument is the folder of the examples."""

import array
import contextlib
import ctypes
import gc
import io
import itertools
import os
import pickle
import re
import sys
import tempfile
import threading
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import vyre
from numpy.testing import assert_array_equal

EXAMPLES = Path(sys.argv.pop())
saxpy = vyre.load(EXAMPLES / "saxpy.vyre")
SAME = "type T = f32; kernel same(in x: T[n], out y: T[n]) { y[global_id.x] = x[global_id.x]; }"


def same(element):
    return vyre.compile(SAME, defines={"T": element})


def floats(*numbers):
    return np.array(numbers, np.float32)


class Tensor:
    """Has DLPack and nothing else. `relabel` replaces the code and the bits of its type."""

    def __init__(self, data, device=1, relabel=None):
        self.data, self.device, self.relabel = data, device, relabel

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, stream=None):
        capsule = self.data.__dlpack__()
        if self.relabel:
            kind = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = kind(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            ctypes.memmove(tensor + 20, bytes(self.relabel), 2)
        return capsule


class Case(unittest.TestCase):
    def fails(self, pattern, call, *arguments, code=1, **keywords):
        with self.assertRaisesRegex(vyre.Error, pattern) as caught:
            call(*arguments, **keywords)
        self.assertEqual(caught.exception.code, code)
        return caught.exception

    def equal(self, found, wanted):
        """Also in shape and type."""
        self.assertIsInstance(found, np.ndarray)
        self.assertEqual((found.shape, found.dtype), (wanted.shape, wanted.dtype))
        assert_array_equal(found, wanted)


class HostData(Case):
    def test_inputs_are_not_changed(self):
        x, y = floats(1, 2, 3), floats(10, 20, 30)
        results = saxpy(a=2, x=x, y=y)
        self.equal(results.y, floats(12, 24, 36))
        self.equal(y, floats(10, 20, 30))
        (unpacked,) = results
        self.assertIs(unpacked, results["y"])

    def test_any_layout(self):
        matmul = vyre.load(EXAMPLES / "matmul.vyre")
        whole = np.arange(48, dtype=np.float32).reshape(6, 8)
        b = whole[:4, :2]
        for a in (whole[::2, ::-2], whole[:4, :3].T, whole[:3, :4].astype(">f8"), whole[:0, :4]):
            self.equal(matmul(a=a, b=b).c, (a @ b).astype(np.float32))
        self.equal(saxpy(a=1, x=np.broadcast_to(5, 2), y=(1, 2)).y, floats(6, 7))

    def test_buffer_protocol_and_sources(self):
        strided = memoryview(b"\1\0\2")[::2]
        for x in (array.array("h", [1, 2]), b"\1\2", strided, (ctypes.c_double * 2)(1, 2), "1,2"):
            self.equal(saxpy(a=3, x=x, y=[0, 0]).y, floats(3, 6))

    def test_a_persistent_file_is_opened_by_each_call(self):
        shift = vyre.compile(
            """pipeline shift(persistent f: u32[n]) {
              temp t: u32[n];
              async_load(t, f, 4, 4 * n, "in"); async_wait("in");
              async_store(f, t, 0, 4 * n, "out"); async_wait("out");
            }"""
        )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data.bin")
            for length in (2, 3):
                np.arange(length, dtype="u4").tofile(path)
                shift(f=path)
                self.assertEqual(np.fromfile(path, "u4").tolist(), [*range(1, length), 0])
        self.fails("takes a file", shift, f=[1])

    def test_dlpack(self):
        self.equal(saxpy(a=1, x=Tensor(floats(1, 2, 3)[::-2]), y=[0, 0]).y, floats(3, 1))
        bf16 = Tensor(np.array([0x3FC0, 0xC000], np.uint16), relabel=(4, 16))
        self.equal(saxpy(a=1, x=bf16, y=[0, 0]).y, floats(1.5, -2))
        self.fails("input 'x': .* another device", saxpy, a=1, x=Tensor(floats(1), 2), y=[0])

    def test_types(self):
        self.equal(same("bool")(x=[True, False]).y, np.array([True, False]))
        self.equal(same("vec2<f32>")(x=np.array([1 + 2j])).y, floats([1, 2]))
        self.equal(same("bf16")(x=[1.5, 257]).y, floats(1.5, 256))
        self.equal(same("u64")(x=[2**64 - 1, 1]).y, np.array([2**64 - 1, 1], np.uint64))

    def test_only_floats_are_rounded(self):
        to_bytes = same("u8")
        self.equal(to_bytes(x=[255.0]).y, np.array([255], np.uint8))
        self.fails(r"input 'x': element \[1\]: .*256", to_bytes, x=[0, 256])
        self.fails("0.5", to_bytes, x=[0.5])
        self.fails("-1", to_bytes, x=np.int8(-1))
        self.equal(saxpy(a=0.1, x=[1], y=[0]).y, floats(0.1))
        self.equal(saxpy(a=2**70, x=[1], y=[0]).y, floats(2.0**70))
        self.fails("input 'a'", saxpy, a=1e39, x=[1], y=[0])

    def test_what_is_no_number(self):
        for x in (None, ["1"], np.zeros(1, "M8[s]"), np.ma.array([1], mask=[True]), "1\0"):
            self.fails("input 'x'|NUL", saxpy, a=1, x=x, y=[0])

    def test_scalars_change_between_calls(self):
        fill = vyre.compile("kernel k(v: u32 = 7, out y: u32[n]) { y[global_id.x] = v; }")
        for given, wanted in (({"v": 1}, 1), ({"v": 2}, 2), ({}, 7), ({"v": 3}, 3)):
            for n in (2, 3):
                self.assertEqual(fill(n=n, **given).y.tolist(), [wanted] * n)
        lanes = vyre.compile("kernel k(v: vec2<i32>, out y: i32[1]) { y[0] = v.x - v.y; }")
        self.assertEqual([lanes(v=v).y[0] for v in ((5, 1), (1, 5))], [4, -4])


class Resident(Case):
    def test_a_repeated_call_compiles_nothing(self):
        """Each compilation has remarks."""
        source = "kernel k(by: u32, inout x: u32[n]) { x[global_id.x] += by; }"
        add = vyre.compile(source, options=["--remarks"])
        with self.assertWarnsRegex(vyre.KernelWarning, "remark"):
            add(by=0, x=vyre.zeros(9000, "u4"))
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            for by in (1, 2**31):
                self.assertEqual(np.asarray(add(by=by, x=vyre.zeros(9000, "u4")).x)[-1], by)

    def test_inout_is_updated_in_place(self):
        x, y = vyre.asarray(floats(1, 2)), vyre.asarray([10, 20], np.float32)
        before = y.copy()
        for a in (1, 2):
            self.assertIs(saxpy(a=a, x=x, y=y).y, y)
        self.equal(np.asarray(y), floats(13, 26))
        self.equal(np.asarray(before), floats(10, 20))
        self.equal(saxpy(a=1, x=y, y=[1, 1]).y, floats(14, 27))
        self.assertEqual((y.shape, y.dtype, y.type, len(y)), ((2,), np.float32, "f32", 2))
        self.assertIs(vyre.asarray(y), y)

    def test_each_call_has_its_own_results(self):
        copy, x = same("f32"), vyre.zeros(2, np.float32)
        first = copy(x=x).y
        x.write([1, 2])
        second = copy(x=x).y
        self.assertIsInstance(first, vyre.Array)
        self.equal(np.asarray(first), floats(0, 0))
        self.equal(np.asarray(second), floats(1, 2))
        self.assertIs(copy(x=second, y=first).y, first)
        self.equal(np.asarray(first), floats(1, 2))
        self.fails(r"has shape \[3\], but needs \[2\]", copy, x=x, y=vyre.zeros(3, "f4"))

    def test_swap_leaves_the_result_in_the_array(self):
        double = vyre.compile(
            """kernel twice(in x: u32[n], out y: u32[n]) { y[global_id.x] = 2 * x[global_id.x]; }
            pipeline p(times: u32, inout x: u32[n]) {
              temp next: u32[n];
              for i in 0..times { twice(x, next); swap(x, next); }
            }"""
        )
        one, other = vyre.asarray([1], np.uint32), vyre.asarray([3], np.uint32)
        for times, x in ((1, one), (3, other), (2, one)):
            double(times=times, x=x)
        self.assertEqual((np.asarray(one)[0], np.asarray(other)[0]), (8, 24))

    def test_sharing_among_arguments(self):
        x = vyre.asarray(floats([1, 2], [3, 4]))
        product = vyre.load(EXAMPLES / "matmul.vyre")(a=x, b=x).c
        self.equal(np.asarray(product), floats([7, 10], [15, 22]))
        y = vyre.asarray(floats(1))
        self.fails("one buffer is given for 'x' and for 'y'", saxpy, a=1, x=y, y=y)
        self.fails("holds f64 on the device", saxpy, a=1, x=y, y=vyre.asarray([1.0]))

    def test_large_enough_for_a_schedule(self):
        rows = vyre.compile(
            """kernel sums(in x: u32[h, w], out y: u32[h]) {
              var sum = 0;
              for j in 0..w { sum += x[global_id.x, j]; }
              y[global_id.x] = sum;
            }"""
        )
        for shape in ((3, 5000), (5000, 3), (3, 5000)):
            x = np.arange(15000, dtype=np.uint32).reshape(shape)
            self.equal(np.asarray(rows(x=vyre.asarray(x)).y), x.sum(axis=1, dtype=np.uint32))

    def test_objects_go_in_any_order(self):
        for order in itertools.permutations(range(3)):
            device = vyre.Device()
            program = vyre.compile(SAME, device=device)
            x = vyre.asarray(floats(4), device=device)
            self.fails("another device", saxpy, a=1, x=x, y=[0])
            y = program(x=x).y
            objects = [device, program, x]
            del device, program, x
            for index in order:
                objects[index] = None
                gc.collect(0)
            self.equal(np.asarray(y), floats(4))


class Lists(Case):
    odd = vyre.compile(
        """kernel odd(in x: u32[n], out y: u32[..n]) {
          if x[global_id.x] % 2 == 1 { append(y, x[global_id.x]); }
        }"""
    )

    def test_a_result_is_as_long_as_what_was_appended(self):
        for x, wanted in (([1, 2, 3], [1, 3]), ([2, 4, 6], []), ([5, 3, 1], [5, 3, 1])):
            self.equal(self.odd(x=x).y, np.array(wanted, np.uint32))

    def test_a_resident_one_is_an_input_of_that_length(self):
        x = vyre.asarray([1, 2, 3], np.uint32)
        for y in (self.odd(x=x).y, self.odd(x=x, y=vyre.zeros(3, np.uint32)).y):
            self.equal(np.asarray(same("u32")(x=y).y), np.array([1, 3], np.uint32))


class Structs(Case):
    move = vyre.compile(
        """struct Tag { id: u32 }
        struct Particle { at: vec2<f32>, tag: Tag }
        struct Motion { step: f32 }
        kernel move(by: Motion, inout p: Particle[n]) {
          p[global_id.x].at += by.step;
          p[global_id.x].tag.id += 1;
        }"""
    )
    layout = np.dtype([("at", "f4", (2,)), ("tag", [("id", "u4")])])
    before = np.array([((1, 2), (7,)), ((3, 4), (8,))], layout)
    after = np.array([((11, 12), (8,)), ((13, 14), (9,))], layout)

    def test_fields_go_by_name(self):
        shuffled = np.zeros(2, [("note", "U3"), ("tag", [("id", "i8")]), ("at", "f8", (2,))])
        shuffled["at"], shuffled["tag"] = self.before["at"], self.before["tag"]
        self.equal(self.move(by={"step": 10}, p=shuffled).p, self.after)
        self.fails("missing input for .*p.tag.id", self.move, by={"step": 1}, p=shuffled[["at"]])
        self.fails("no input named 'by.stop'", self.move, by={"stop": 1}, p=shuffled)
        self.fails("input 'p' is a struct", self.move, by={"step": 1}, p=[1])

    def test_resident(self):
        p = vyre.asarray(self.before)
        result = self.move(by=np.array((10,), [("step", "f4")])[()], p=p).p
        self.equal(np.asarray(p), self.after)
        self.assertIs(result["at"], p["at"])


class Failures(Case):
    def test_messages_are_those_of_the_tools(self):
        self.fails("source:1:14: error: unknown name 'x'", vyre.compile, "kernel k() { x = 1; }")
        self.fails("absent.vyre: cannot read", vyre.load, "absent.vyre")
        self.fails("-D U: the program defines no", vyre.compile, SAME, defines={"U": 1})
        self.fails("missing input for 'a: f32'", saxpy, x=[1], y=[1])
        self.fails("no input named 'z'", saxpy, a=1, x=[1], y=[1], z=1)
        self.fails("input 'y' has 1 element", saxpy, a=1, x=[1, 2], y=[1])

    def test_a_trap_spoils_no_later_call(self):
        check = vyre.compile('kernel k(inout x: u32[1]) { assert(x[0] != 0, "zero"); }')
        error = self.fails('assert "zero"', check, x=[0], code=3)
        self.assertEqual(pickle.loads(pickle.dumps(error)).code, 3)
        self.assertEqual(check(x=[1]).x[0], 1)

    def test_print_comes_once_and_before_a_trap(self):
        speak = vyre.compile(
            'kernel k(in x: u32[1], out y: u32[1]) { print("x is", x[0]); assert(x[0] < 9, "9"); }'
        )
        with contextlib.redirect_stderr(io.StringIO()) as printed:
            speak(x=[1])
            self.fails("missing input", speak)
            self.fails("assert", speak, x=[9], code=3)
        self.assertEqual(re.findall(r"x is (\d)", printed.getvalue()), ["1", "9"])

    def test_text_cannot_steer_a_terminal(self):
        self.fails(r"a\\x1Bb.vyre: cannot read", vyre.load, "a\x1bb.vyre")

    def test_warnings(self):
        with self.assertWarnsRegex(vyre.KernelWarning, "WIDHT"):
            vyre.compile("const WIDTH = 1; kernel k(out y: f32[WIDHT]) { }")
        skips = vyre.compile('kernel k(out y: u32[1]) { trap(7, "s"); y[0] = 1; resume("s"); }')
        with self.assertWarns(vyre.KernelWarning) as caught:
            skips()
        self.assertEqual(caught.filename, __file__)


class Threads(Case):
    def test_threads_share_a_program_and_an_array(self):
        ones, total = vyre.asarray(floats(1, 1)), vyre.zeros(2, np.float32)

        def work(number):
            saxpy(a=1, x=ones, y=total)
            mine = vyre.asarray(np.ones(number % 5 + 1, np.float32))
            return saxpy(a=number, x=mine, y=np.zeros(mine.shape)).y[-1]

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(work, range(200))), list(range(200)))
        self.equal(np.asarray(total), floats(200, 200))

    def test_other_threads_run_during_a_call(self):
        """The call waits for a writer of its pipe, which needs the interpreter lock to be one."""
        reader, writer = os.pipe()
        feed = threading.Timer(0.05, lambda: (os.write(writer, b"5\n"), os.close(writer)))
        feed.start()
        self.equal(saxpy(a=1, x=f"text:/dev/fd/{reader}", y=[0]).y, floats(5))
        os.close(reader)


unittest.main()
