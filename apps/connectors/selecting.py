"""A program: a JMESPath expression and a value on standard input, and what it selects on standard output, as JSON.

An expression of one line can take hours, or all the memory. A thread could not be stopped.
"""

import json
import resource
import sys

import jmespath

MAX_MEMORY = 1024**3


def main() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    selector, value, max_characters = json.load(sys.stdin.buffer)
    written = json.dumps(jmespath.search(selector, value), ensure_ascii=False)
    if len(written) <= max_characters:
        sys.stdout.buffer.write(written.encode(errors="replace"))


if __name__ == "__main__":
    main()
