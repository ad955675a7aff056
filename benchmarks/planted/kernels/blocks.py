"""DepthToSpace and SpaceToDepth."""

from planted.graph import Array
from planted.kernels.call import Call


def _read(call: Call) -> tuple[int, bool]:
    """Return the block size, and whether the mode is DCR."""
    block, mode = call.attributes["blocksize"], call.attributes.get("mode", "DCR")
    if call.data.ndim != 4 or block < 1 or mode not in ("DCR", "CRD"):
        raise ValueError("the input must have rank 4, blocksize be positive, mode be DCR or CRD")
    return block, mode == "DCR"


def depth_to_space(call: Call) -> Array:
    block, dcr = _read(call)
    batch, channels, height, width = call.data.shape
    depth, rest = divmod(channels, block * block)
    if rest:
        raise ValueError(f"{channels} channels must be a multiple of {block} squared")
    if dcr:
        cells = call.data.reshape(batch, block, block, depth, height, width)
        moved = cells.transpose(0, 3, 4, 1, 5, 2)
    else:
        cells = call.data.reshape(batch, depth, block, block, height, width)
        moved = cells.transpose(0, 1, 4, 2, 5, 3)
    return moved.copy().reshape(batch, depth, height * block, width * block)


def space_to_depth(call: Call) -> Array:
    block, dcr = _read(call)
    batch, channels, height, width = call.data.shape
    if height % block or width % block:
        raise ValueError(f"height {height} and width {width} must be multiples of {block}")
    rows, columns = height // block, width // block
    cells = call.data.reshape(batch, channels, rows, block, columns, block)
    moved = cells.transpose((0, 3, 5, 1, 2, 4) if dcr else (0, 1, 3, 5, 2, 4))
    return moved.copy().reshape(batch, channels * block * block, rows, columns)
