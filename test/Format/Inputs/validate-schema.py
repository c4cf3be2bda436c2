"""usage: validate-schema.py SCHEMA < JSON. Prints the path of the first fault, and then exits 1."""

import json
import sys

import jsonschema

with open(sys.argv[1], encoding="utf-8") as file:
    schema = json.load(file)
jsonschema.Draft202012Validator.check_schema(schema)
for error in jsonschema.Draft202012Validator(schema).iter_errors(json.load(sys.stdin)):
    print("invalid at /" + "/".join(map(str, error.absolute_path)))
    sys.exit(1)
