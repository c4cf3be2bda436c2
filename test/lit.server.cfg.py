"""With `--param server`, every vyre-run of the tests is a client of one server."""

import atexit
import os
import subprocess
import tempfile

folder = tempfile.TemporaryDirectory()
socket = os.path.join(folder.name, "socket")
server = subprocess.Popen(
    [os.path.join(config.vyre_binary_root, "bin", "vyre-run"), "--serve", socket],
    env=config.environment,
    stderr=subprocess.PIPE,
    text=True,
)


def stop(server, folder):
    server.terminate()
    print(server.communicate()[1], end="")
    folder.cleanup()


atexit.register(stop, server, folder)
greeting = server.stderr.readline()
if "serving at" not in greeting:
    lit_config.fatal(f"the server does not start: {greeting}")
config.environment["VYRE_SERVER"] = socket
config.available_features.add("server")
