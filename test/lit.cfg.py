"""Configures the text tests. lit provides `config`."""

import os
import sys

import lit.formats

config = globals()["config"]
root = config.vyre_source_root

config.name = "vyre"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".vyre", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(root, "test")
config.test_exec_root = os.path.join(config.vyre_binary_root, "test")

config.environment["PATH"] = os.pathsep.join([config.llvm_tools_dir, os.environ["PATH"]])
lit_config.load_config(config, os.path.join(root, "test", "lit.environment.cfg.py"))
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.vyre_binary_root, "bin"), config.environment["PATH"]]
)

# Ranks stay on this machine, talk through shared memory, and may outnumber its cores.
config.environment.update(
    OMPI_MCA_plm="isolated",
    OMPI_MCA_pml="ob1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_oob_tcp_if_include="lo",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMPI_MCA_hwloc_base_binding_policy="none",
    OMPI_MCA_odls_base_sigkill_timeout="0",
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
)

if "server" in lit_config.params:
    lit_config.load_config(config, os.path.join(root, "test", "lit.server.cfg.py"))

if config.has_library:
    config.available_features.add("library")
    config.environment["PYTHONPATH"] = os.path.join(config.vyre_binary_root, "python")
# The current tools' libraries would stand in for the system's in a package.
if config.installs and "current-tools" not in config.available_features:
    config.available_features.add("install")
if "linked-with-current-tools" in lit_config.params:
    config.available_features.add("linked-with-current-tools")

config.substitutions += [
    # Device tests run under the validation layer, and fail where there is no device.
    ("%run", "vyre-run --validate"),
    # Runs a command, and prints its messages and then "exit CODE".
    ("%outcome", """sh -c '"$0" "$@" 2>&1; echo "exit $?"'"""),
    ("%python", sys.executable),
    ("%examples", os.path.join(root, "examples")),
    ("%schemas", os.path.join(root, "docs", "schemas")),
    ("%inputs", os.path.join(root, "test", "Inputs")),
    ("%root", root),
    ("%build", config.vyre_binary_root),
]
