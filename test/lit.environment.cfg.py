"""The environment that the text tests and the unit tests share. lit provides `config`.

VYRE_CURRENT_TOOLS chooses the second lane. It names a conda prefix with a current lavapipe,
validation layer and SPIRV-Tools, which then replace those of the system.
"""

import glob
import os

environment = config.environment
for name, value in os.environ.items():
    if name.startswith(("VK_", "VYRE_", "XDG_")) or name in ("HOME", "LD_LIBRARY_PATH"):
        environment[name] = value

# Tests neither read nor fill the caches of the user.
environment["XDG_CACHE_HOME"] = os.path.join(config.test_exec_root, "cache")

if os.environ.get("VYRE_CURRENT_TOOLS"):
    prefix = os.path.realpath(os.environ["VYRE_CURRENT_TOOLS"])
    vulkan = os.path.join(prefix, "share", "vulkan")
    drivers = glob.glob(os.path.join(glob.escape(vulkan), "icd.d", "lvp_icd*.json"))
    if not drivers:
        lit_config.fatal(f"VYRE_CURRENT_TOOLS: {prefix} has no lavapipe; see docs/contributing.md")
    environment.pop("VYRE_DEVICE", None)
    environment.update(
        VYRE_CURRENT_TOOLS=prefix,
        VK_DRIVER_FILES=drivers[0],
        VK_ICD_FILENAMES=drivers[0],
        VK_LAYER_PATH=os.path.join(vulkan, "explicit_layer.d"),
        # The layer's manifest names a bare file, which would otherwise be found in the system.
        LD_LIBRARY_PATH=os.path.join(prefix, "lib"),
        PATH=os.pathsep.join([os.path.join(prefix, "bin"), environment["PATH"]]),
    )
    config.available_features.update(["current-tools", "cooperative-matrix"])

if "ASAN_OPTIONS" in os.environ:
    environment.update((name, os.environ[name]) for name in os.environ if "SAN_" in name)
    config.available_features.add("sanitizers")
    # AddressSanitizer reserves terabytes of addresses, so its own limit stands in for the system's.
    limit = r"export ASAN_OPTIONS=$ASAN_OPTIONS:max_allocation_size_mb=$((\1 / 1024))"
    config.substitutions.append((r"ulimit -v (\d+)", limit))
