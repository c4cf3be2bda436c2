"""usage: process.py SAXPY CASE"""

import atexit
import os
import sys
import threading
import time

import vyre

_, path, case = sys.argv
# Each launch is long, so the device is busy when the time runs out.
ENDLESS = """
kernel churn(inout x: u32[n]) {
  for i in 0..60000 { x[global_id.x] = x[global_id.x] * x[global_id.x] + i; }
}
pipeline forever(inout x: u32[n]) { for i in 0..4000000000 { churn(x); } }
"""


def caught_signals():
    """Without those that the C library keeps for its threads."""
    with open("/proc/self/status") as status:
        return int(next(line for line in status if line.startswith("SigCgt"))[-9:], 16) % 2**31


if case in ("cached", "uncached"):
    before = caught_signals()
    saxpy = vyre.load(path, device=vyre.Device(cache=case == "cached"))
    assert saxpy(a=2, x=[1], y=[1]).y == [3]
    assert caught_signals() == before
elif case == "forked":
    saxpy = vyre.load(path)
    saxpy(a=2, x=[1], y=[1])
    if os.fork() == 0:
        try:
            saxpy(a=2, x=[1], y=[1])
        except vyre.Error as error:
            print("child:", error.code, error)
    else:
        print("parent:", os.wait()[1], saxpy(a=2, x=[1], y=[1]).y)
elif case == "timeout":
    atexit.register(print, "at exit")
    x = vyre.zeros(256, "u4")
    try:
        vyre.compile(ENDLESS, timeout=0.1)(x=x)
    except vyre.Error as error:
        print(error.code, error)
    del x
    sys.exit(7)
elif case == "daemon":
    forever, other = vyre.compile(ENDLESS), vyre.zeros(1, "u4")
    threading.Thread(target=forever, kwargs={"x": "zeros:256"}, daemon=True).start()
    time.sleep(0.3)
    # This must not wait for the other thread's turn.
    del other
