"""Draw the picture in the README: ``python docs/examples/region.py docs/region.png``."""

import sys

import exactorder as eo

P = eo.Kernel([["1 - s", "s", 0], ["s", "1 - s - t", "t"], [0, "t", "1 - t"]])
Q = eo.samplers.lazy(eo.samplers.iid([1, 1, 1]), hold="3/4")

if __name__ == "__main__":
    eo.dominates(P, Q).region.plot().savefig(sys.argv[1], dpi=80)
