"""PyTorch's operators as Python calls, for the backends that run, compile or export them."""

from refops_conformance.backends.program import Library

TORCH = Library(
    {
        "torch.getitem": "{0}[{index}]",
        "torch.setitem": "{y} = {0}.clone()\n{y}[{index}] = {1}",
        "torch.index_put": "torch.index_put({0}, [{*}], {1}, {accumulate!b:False})",
        "torch.index_select": "torch.index_select({0}, {dim}, {1})",
        "torch.gather": "torch.gather({0}, {dim}, {1})",
        "torch.scatter": "torch.scatter({0}, {dim}, {1}, {2})",
        "torch.scatter_reduce": "torch.scatter_reduce("
        "{0}, {dim}, {1}, {2}, {reduce}, include_self={include_self!b:True})",
        "torch.slice_scatter": "torch.slice_scatter("
        "{0}, {1}, {dim:0}, {2!v:None}, {3!v:None}, {4!v:1})",
        "torch.narrow": "torch.narrow({0}, {dim}, {1!v}, {2!v})",
        "torch.flip": "torch.flip({0}, {1!v})",
        "torch.roll": "torch.roll({0}, {1!v}, {2!v:[]})",
        "torch.tril": "torch.tril({0}, {1!v})",
        "torch.triu": "torch.triu({0}, {1!v})",
    },
    {
        "": "torch.from_numpy({0})",
        "bfloat16": 'torch.from_numpy({0}.view("int16")).view(torch.bfloat16)',
    },
    {
        "": "{0}.numpy(force=True)",
        "bfloat16": "{0}.view(torch.int16).numpy(force=True).view(ml_dtypes.bfloat16)",
    },
    ["torch.set_num_threads(1)"],
)
TORCH_REFUSALS = r"not implemented for"  # a dtype
# PyTorch documents that it supports few operators in these.
BARELY_SUPPORTED = ("uint16", "uint32", "uint64")
