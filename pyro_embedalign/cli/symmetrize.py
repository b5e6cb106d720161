"""`embedalign symmetrize`."""

import shutil
import sys
import tempfile
from itertools import zip_longest
from typing import Annotated

from cyclopts import Parameter

from pyro_embedalign.cli.flags import UTF8, Encoding, require_one_standard_input
from pyro_embedalign.errors import require
from pyro_embedalign.links.files import format_links, stream_links
from pyro_embedalign.links.symmetrize import SYMMETRIZERS
from pyro_embedalign.links.symmetrize import symmetrize as symmetrize_pair
from pyro_embedalign.text.lines import describe


def symmetrize(
    forward: str,
    reverse: str,
    /,
    *,
    method: Annotated[str, Parameter(alias="-c", choices=SYMMETRIZERS, metavar="METHOD")] = "grow-diag-final-and",
    flip: bool = False,
    encoding: Annotated[Encoding, Parameter(alias="--link-encoding")] = UTF8,
) -> None:
    """Joins two files of links, pair by pair.

    Args:
        forward: 0-based Pharaoh, L1 index first
        reverse: likewise, as fast_align -r and eflomal write it
        method: how they are joined (default: grow-diag-final-and)
        flip: REVERSE has the L2 index first
        encoding: of the files (default: UTF-8)
    """
    require_one_standard_input(forward, reverse)
    pairs = zip_longest(stream_links(forward, encoding), stream_links(reverse, encoding))
    forward_count = reverse_count = 0
    # Nothing is printed until both files have been read to their ends.
    with tempfile.TemporaryFile("w+") as joined:
        for forward_links, reverse_links in pairs:
            forward_count += forward_links is not None
            reverse_count += reverse_links is not None
            l1_first = ((j, i) if flip else (i, j) for i, j in reverse_links or ())
            print(format_links(symmetrize_pair(forward_links or (), l1_first, method)), file=joined)
        sizes = f"{describe(forward)} has {forward_count} lines but {describe(reverse)} has {reverse_count}"
        require(forward_count == reverse_count, f"{sizes}; they must be equal")
        joined.seek(0)
        shutil.copyfileobj(joined, sys.stdout)
