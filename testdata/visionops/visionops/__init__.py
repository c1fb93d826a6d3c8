"""nms, sigmoid_focal_loss and deform_conv for CUDA tensors."""

import torch

from . import _C  # noqa: F401  (registers the ops)

_ops = torch.ops.visionops


def nms(boxes, scores, threshold):
    """Return the indices of the boxes to keep, best first."""
    order = scores.argsort(descending=True, stable=True)
    return order[_ops.nms(boxes[order].contiguous(), threshold)]


class _Focal(torch.autograd.Function):
    @staticmethod
    def forward(ctx, logits, labels, *settings):
        ctx.save_for_backward(logits, labels)
        ctx.settings = settings
        return _ops.sigmoid_focal_loss(logits, labels, *settings, None)

    @staticmethod
    def backward(ctx, grad):
        return _ops.sigmoid_focal_loss(*ctx.saved_tensors, *ctx.settings, grad.contiguous()), None, None, None


def sigmoid_focal_loss(logits, labels, gamma=2.0, alpha=0.25):
    return _Focal.apply(logits.contiguous(), labels.contiguous(), gamma, alpha)


class _DeformConv(torch.autograd.Function):
    @staticmethod
    def forward(ctx, image, offset, weight, *settings):
        ctx.save_for_backward(image, offset, weight)
        ctx.settings = settings
        return _ops.deform_conv_forward(image, offset, weight, *settings)

    @staticmethod
    def backward(ctx, grad):
        grads = _ops.deform_conv_backward(*ctx.saved_tensors, *ctx.settings, grad.contiguous())
        return (*(g.to(grad.dtype) for g in grads), None, None)


def deform_conv(image, offset, weight, stride=1, padding=0):
    return _DeformConv.apply(image.contiguous(), offset.contiguous(), weight.contiguous(), stride, padding)
