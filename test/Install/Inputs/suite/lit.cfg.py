"""The suite of a project that uses vyre."""

import lit.formats

config.name = "theirs"
config.test_format = lit.formats.ShTest()
config.test_exec_root = lit_config.params["out"]
lit_config.load_config(config, lit_config.params["helper"])
