"""Holds a traced function against the wheel's list of GPU kernels, which needs no GPU."""

import functools

import tensorflow as tf
from tensorflow.python.framework import kernels


def wheel_has_gpu_kernels():
    return bool(_gpu_kernels("MatMul"))


def operations(function):
    """Every operation in a concrete function, and in those that it calls."""
    graph = function.graph.as_graph_def()
    inner = [node for called in graph.library.function for node in called.node_def]
    return [*graph.node, *inner]


def without_gpu_kernel(function):
    """The operations that would run on the host, each with its types and one of its names."""
    missing = {}
    for node in operations(function):
        is_message = node.op == "Const" and "/Assert/" in node.name  # of a check in Keras's LSTM
        if not is_message and not any(_fits(kernel, node) for kernel in _gpu_kernels(node.op)):
            types = [value.type for _, value in sorted(node.attr.items()) if value.type]
            names = ", ".join(tf.as_dtype(own).name for own in types)
            missing[f"{node.op}({names})"] = node.name
    return missing


@functools.cache
def _gpu_kernels(operation):
    """A DEFAULT kernel serves on every device."""
    registered = kernels.get_registered_kernels_for_op(operation).kernel
    return [kernel for kernel in registered if kernel.device_type in ("GPU", "DEFAULT")]


def _fits(kernel, node):
    for constraint in kernel.constraint:
        allowed = set(constraint.allowed_values.list.type)
        value = node.attr[constraint.name]
        used = {value.type} if value.type else set(value.list.type)
        if allowed and not used <= allowed:
            return False
    return not kernel.label
