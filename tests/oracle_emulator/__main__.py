"""usage: python -m tests.oracle_emulator PORT POSTGRES_CONNINFO [23ai|12.1]"""

import gc
import logging
import sys

from seerdb.server.service import serve

from .backend import Backend, install


def main(port, conninfo, presents="23ai"):
    logging.basicConfig(level="ERROR")
    install(conninfo, presents)
    gc.freeze()
    gc.set_threshold(20_000)
    serve(
        "127.0.0.1",
        int(port),
        backend_factory=lambda: Backend(conninfo, instance=f"FREE{port}", presents=presents),
    )


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
