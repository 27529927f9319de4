"""cuDNN's calls, through ctypes, against PyTorch in float64."""

import ctypes
import itertools
from ctypes import byref, c_double, c_float, c_int, c_size_t, c_void_p

import pytest
import torch
from torch.nn import functional

from unwarp.build import arguments, products

BAD_PARAM, NOT_SUPPORTED = 3, 9
TYPES = {torch.float32: 0, torch.float64: 1, torch.float16: 2, torch.bfloat16: 9}
TOLERANCES = {torch.float32: 2e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}
FORMS = [
    ("NCHW", torch.float32, 1, 0),
    ("NHWC", torch.float32, 1, 0),
    ("NCHW", torch.float32, -2, 0.5),
    ("gaps", torch.float32, 3, 0),
    ("NHWC", torch.float16, 1, 1),
    ("NCHW", torch.bfloat16, 1, 0),
]


def ints(values):
    return (c_int * len(values))(*values)


def scalar(value):
    return byref(c_float(value))


def data(tensor):
    return c_void_p(tensor.data_ptr())


class Cudnn:
    """Makes tensors of one layout and type, and checks results under one alpha and beta."""

    def __init__(self, library, layout, dtype, alpha, beta):
        self.library, self.layout, self.dtype, self.factors = library, layout, dtype, (alpha, beta)
        self.alpha, self.beta = scalar(alpha), scalar(beta)
        self.handle = c_void_p()
        assert library.cudnnCreate(byref(self.handle)) == 0

    def status(self, name, *given):
        """A tensor stands for its descriptor and its data."""
        flat = [(self.describe(x), data(x)) if isinstance(x, torch.Tensor) else (x,) for x in given]
        return getattr(self.library, f"cudnn{name}")(*itertools.chain(*flat))

    def __call__(self, name, *given):
        assert self.status(name, self.handle, *given) == 0

    def make(self, kind, setter, *settings):
        made = c_void_p()
        assert self.status(f"Create{kind}Descriptor", byref(made)) == 0
        assert self.status(f"Set{kind}{setter}Descriptor", made, *settings) == 0
        return made

    def describe(self, x):
        return self.make("Tensor", "Nd", TYPES[x.dtype], x.ndim, ints(x.shape), ints(x.stride()))

    def random(self, *shape, layout=None):
        n, c, h, w = shape
        match layout or self.layout:
            case "NCHW":
                return torch.randn(shape).to(self.dtype)
            case "NHWC":
                return torch.randn(n, h, w, c).to(self.dtype).permute(0, 3, 1, 2)
        return torch.randn(n, c + 1, h + 2, 2 * w).to(self.dtype)[:, 1:, 1:-1, ::2]

    def like(self, values):
        return self.random(*values.shape).copy_(values.detach())

    def filter(self, *shape):
        last = self.layout == "NHWC"
        described = self.make("Filter", "4d", TYPES[self.dtype], int(last), *shape)
        return described, self.random(*shape, layout="NHWC" if last else "NCHW")

    def check(self, wanted, call, out=None, slack=1):
        """With a beta of zero, the output starts as NaNs."""
        alpha, beta = self.factors
        out = self.random(*wanted.shape) if out is None else out
        wanted = alpha * wanted.detach() + beta * out.double()
        call(out if beta else out.fill_(torch.nan))
        tolerance = slack * TOLERANCES[self.dtype]
        torch.testing.assert_close(out.double(), wanted, rtol=tolerance, atol=tolerance)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    source = tmp_path_factory.mktemp("cudnn") / "user.c"
    source.write_text("#include <cudnn.h>\nsize_t version(void) { return cudnnGetVersion(); }\n")
    return ctypes.CDLL(str(products.library_for_python(arguments.parse([str(source), "-lcudnn"]))))


@pytest.fixture(params=FORMS, ids=lambda form: "-".join(map(str, form)))
def cudnn(request, library):
    torch.manual_seed(0)
    return Cudnn(library, *request.param)


@pytest.fixture
def plain(library):
    return Cudnn(library, *FORMS[0])


def exact(x):
    return x.double().clone().requires_grad_()


@pytest.mark.parametrize(
    ("image", "kernel", "padding", "stride", "dilation", "flips"),
    [
        ((2, 5, 9, 11), (7, 5, 3, 2), (1, 0), (1, 2), (1, 1), True),
        ((1, 18, 12, 12), (20, 18, 3, 3), (1, 1), (1, 1), (1, 1), False),
        ((3, 6, 8, 7), (4, 3, 2, 3), (2, 1), (2, 1), (2, 2), False),
        ((2, 4, 6, 6), (4, 1, 3, 3), (1, 1), (2, 2), (1, 1), True),
        ((2, 19, 5, 4), (33, 19, 1, 1), (0, 0), (1, 1), (1, 1), False),
    ],
)
def test_convolution_and_its_gradients(cudnn, image, kernel, padding, stride, dilation, flips):
    x, (described, w), groups = cudnn.random(*image), cudnn.filter(*kernel), image[1] // kernel[1]
    conv = cudnn.make("Convolution", "2d", *padding, *stride, *dilation, int(not flips), 0)
    assert cudnn.status("SetConvolutionGroupCount", conv, groups) == 0
    x64, w64 = exact(x), exact(w)
    y = functional.conv2d(x64, w64.flip(2, 3) if flips else w64, None, stride, padding, dilation, groups)
    sizes = ints([0] * 4)
    assert cudnn.status("GetConvolutionNdForwardOutputDim", conv, cudnn.describe(x), described, 4, sizes) == 0
    assert tuple(sizes) == y.shape
    dy = cudnn.random(*y.shape)
    y.backward(dy.double())
    alpha, rest, weights = cudnn.alpha, (conv, 1, None, c_size_t(0), cudnn.beta), (described, data(w))
    cudnn.check(y, lambda out: cudnn("ConvolutionForward", alpha, x, *weights, *rest, out))
    cudnn.check(x64.grad, lambda out: cudnn("ConvolutionBackwardData", alpha, *weights, dy, *rest, out))
    cudnn.check(
        w64.grad,
        lambda out: cudnn("ConvolutionBackwardFilter", alpha, x, dy, *rest, described, data(out)),
        out=w.clone(),
    )
    summed = dy.double().sum((0, 2, 3), keepdim=True)
    cudnn.check(summed, lambda out: cudnn("ConvolutionBackwardBias", alpha, dy, cudnn.beta, out))

    bias = cudnn.random(1, kernel[0], 1, 1)
    for nans in (0, 1):
        z = dy.clone()
        fused = (cudnn.factors[0] * y + cudnn.factors[1] * z.double() + bias.double()).relu()
        relu = cudnn.make("Activation", "", 1, nans, c_double(0))
        cudnn("ConvolutionBiasActivationForward", alpha, x, *weights, *rest, z, bias, relu, z)
        torch.testing.assert_close(z.double(), fused, rtol=(limit := TOLERANCES[cudnn.dtype]), atol=limit)


@pytest.mark.parametrize("mode", [0, 1, 2])
@pytest.mark.parametrize("settings", [((3, 2), (2, 1), (1, 1)), ((2, 2), (2, 2), (0, 0))])
def test_pooling_and_its_gradient(cudnn, mode, settings):
    window, stride, padding = settings
    x = cudnn.random(2, 70, 7, 6).round_()
    x64 = exact(x)
    if mode:
        y = functional.avg_pool2d(x64, window, stride, padding, count_include_pad=mode == 1)
    else:
        y = functional.max_pool2d(x64, window, stride, padding)
    pooling, sizes = cudnn.make("Pooling", "2d", mode, 1, *window, *padding, *stride), ints([0] * 4)
    assert cudnn.status("GetPoolingNdForwardOutputDim", pooling, cudnn.describe(x), 4, sizes) == 0
    assert tuple(sizes) == y.shape
    dy = cudnn.random(*y.shape)
    y.backward(dy.double())
    start = (pooling, cudnn.alpha)
    cudnn.check(y, lambda out: cudnn("PoolingForward", *start, x, cudnn.beta, out))
    cudnn.check(x64.grad, lambda out: cudnn("PoolingBackward", *start, cudnn.like(y), dy, x, cudnn.beta, out))


@pytest.mark.parametrize(
    ("mode", "function"),
    [
        (0, torch.sigmoid),
        (1, torch.relu),
        (2, torch.tanh),
        (3, lambda x: functional.hardtanh(x, 0, 0.75)),
        (4, lambda x: functional.elu(x, 0.75)),
        (6, lambda x: x * torch.sigmoid(1.5 * x)),
    ],
)
def test_activations_and_their_gradients(cudnn, mode, function):
    x, dy = cudnn.random(3, 7, 40, 31), cudnn.random(3, 7, 40, 31)
    y = function(x64 := exact(x))
    y.backward(dy.double())
    start = (cudnn.make("Activation", "", mode, 0, c_double(0.75)), cudnn.alpha)
    assert cudnn.status("SetActivationDescriptorSwishBeta", start[0], c_double(1.5)) == 0
    cudnn.check(y, lambda out: cudnn("ActivationForward", *start, x, cudnn.beta, out))
    given = (cudnn.like(y), dy, x, cudnn.beta)
    cudnn.check(x64.grad, lambda out: cudnn("ActivationBackward", *start, *given, out), slack=2)


@pytest.mark.parametrize("shape", [(5, 10, 1, 1), (2, 21, 30, 19)])
@pytest.mark.parametrize(("algorithm", "by_channel"), [(1, 0), (1, 1), (2, 0), (2, 1)])
def test_softmax_and_its_gradient(cudnn, shape, algorithm, by_channel):
    x, dy = cudnn.random(*shape), cudnn.random(*shape)
    x64, function = exact(x), torch.log_softmax if algorithm == 2 else torch.softmax
    y = function(x64 if by_channel else x64.flatten(1), 1).reshape(shape)
    y.backward(dy.double())
    start = (algorithm, by_channel, cudnn.alpha)
    cudnn.check(y, lambda out: cudnn("SoftmaxForward", *start, x, cudnn.beta, out))
    given = (cudnn.like(y), dy, cudnn.beta)
    cudnn.check(x64.grad, lambda out: cudnn("SoftmaxBackward", *start, *given, out), slack=4)


@pytest.mark.parametrize("spatial", [0, 1])
def test_batch_normalization(cudnn, spatial):
    shape, epsilon = (6, 17, 20, 23), c_double(1e-3)
    x, dy = cudnn.random(*shape).add_(3), cudnn.random(*shape)
    scale, bias, mean, variance, saved, inverse, dscale, dbias = torch.rand(
        8, 17 if spatial else 17 * 20 * 23
    )
    parameters = cudnn.describe(x)
    assert cudnn.status("DeriveBNTensorDescriptor", parameters, parameters, spatial) == 0
    x64, scale64, bias64, mean64, variance64 = (
        exact(x),
        exact(scale),
        exact(bias),
        mean.double(),
        variance.double(),
    )

    def normalized(training):
        rows = x64 if spatial else x64.flatten(1)
        return functional.batch_norm(rows, mean64, variance64, scale64, bias64, training, 0.25, 1e-3).reshape(
            shape
        )

    start, learned = (spatial, cudnn.alpha, cudnn.beta), (parameters, data(scale), data(bias))
    running, kept = (data(mean), data(variance), epsilon), (data(saved), data(inverse))
    inference, training = "BatchNormalizationForwardInference", "BatchNormalizationForwardTraining"
    cudnn.check(normalized(False), lambda out: cudnn(inference, *start, x, out, *learned, *running))
    y = normalized(True)
    cudnn.check(y, lambda out: cudnn(training, *start, x, out, *learned, c_double(0.25), *running, *kept))
    y.backward(dy.double())
    sums = (parameters, data(scale), data(dscale), data(dbias), epsilon)
    for statistics in (kept, (None, None)):
        rest = (*sums, *statistics)
        cudnn.check(
            x64.grad,
            lambda out, rest=rest: cudnn(
                "BatchNormalizationBackward", *start, scalar(1), scalar(0), x, dy, out, *rest
            ),
            slack=4,
        )
    for found, wanted in (
        (mean, mean64),
        (variance, variance64),
        (dscale, scale64.grad),
        (dbias, bias64.grad),
    ):
        torch.testing.assert_close(found.double(), wanted, rtol=1e-4, atol=1e-4)


def test_operations_on_tensors(cudnn):
    shape = (2, 9, 33, 65)
    a = cudnn.random(*shape)
    for other in ("NCHW", "NHWC"):
        x = cudnn.random(*shape, layout=other)
        cudnn.check(x.double(), lambda out, x=x: cudnn("TransformTensor", cudnn.alpha, x, cudnn.beta, out))
    for small in ((1, 9, 1, 1), (2, 1, 33, 1), (1, 1, 1, 1)):
        b = cudnn.random(*small)
        cudnn.check(
            b.double().expand(shape), lambda out, b=b: cudnn("AddTensor", cudnn.alpha, b, cudnn.beta, out)
        )
    for kind, function in enumerate((torch.add, torch.mul, torch.minimum, torch.maximum)):
        out = cudnn.random(*shape)
        wanted = function(2 * a.double(), -b.double()) + out.double()
        cudnn("OpTensor", cudnn.make("OpTensor", "", kind, 0, 0), scalar(2), a, scalar(-1), b, scalar(1), out)
        torch.testing.assert_close(out, wanted.to(cudnn.dtype))
    lrn = cudnn.make("LRN", "", 5, c_double(0.5), c_double(0.75), c_double(2))
    wanted = functional.local_response_norm(a.double(), 5, 0.5, 0.75, 2)
    cudnn.check(wanted, lambda out: cudnn("LRNCrossChannelForward", lrn, 0, cudnn.alpha, a, cudnn.beta, out))
    three = torch.tensor(3, dtype=cudnn.dtype)
    cudnn("SetTensor", a, data(three))
    cudnn("ScaleTensor", a, scalar(0.5))
    assert (a == 1.5).all()


@pytest.mark.parametrize("propagates", [0, 1])
def test_nans_propagate_only_on_request(plain, propagates):
    x, y, most = torch.tensor([[[[torch.nan, -1.0]]]]), torch.ones(1, 1, 1, 2), torch.ones(1, 1, 1, 1)
    relu = plain.make("Activation", "", 1, propagates, c_double(0))
    plain("ActivationForward", relu, plain.alpha, x, plain.beta, y)
    pooling = plain.make("Pooling", "2d", 0, propagates, 1, 2, 0, 0, 1, 1)
    plain("PoolingForward", pooling, plain.alpha, x, plain.beta, most)
    assert str([*y.flatten().tolist(), most.item()]) == (
        "[nan, 0.0, nan]" if propagates else "[0.0, 0.0, -1.0]"
    )


def test_statuses(plain, capfd):
    x, (described, w), y = plain.random(1, 2, 5, 5), plain.filter(3, 2, 3, 3), plain.random(1, 3, 3, 3)
    conv = plain.make("Convolution", "2d", 0, 0, 1, 1, 1, 1, 1, 0)

    def forward(x=x, y=y, handle=plain.handle, algorithm=0, weights=(described, data(w))):  # noqa: B008
        rest = (conv, algorithm, None, c_size_t(0), plain.beta, y)
        return plain.status("ConvolutionForward", handle, plain.alpha, x, *weights, *rest)

    assert forward() == 0
    assert forward(handle=None) == forward(algorithm=8) == forward(weights=(described, None)) == BAD_PARAM
    assert forward(x=plain.random(1, 3, 5, 5)) == forward(y=plain.random(1, 3, 3, 4)) == BAD_PARAM
    assert plain.status("SetTensor4dDescriptor", plain.describe(x), 0, 0, 1, 0, 1, 1) == BAD_PARAM
    assert plain.status("SetConvolution2dDescriptor", conv, 0, 0, 0, 1, 1, 1, 1, 0) == BAD_PARAM
    assert plain.status("AddTensor", plain.handle, plain.alpha, x, plain.beta, y) == BAD_PARAM
    wide = x.double()
    assert plain.status("AddTensor", plain.handle, plain.alpha, wide, plain.beta, wide) == NOT_SUPPORTED
    assert "no support for CUDNN_DATA_DOUBLE" in capfd.readouterr().err


def test_only_winograds_algorithms_round_sums_of_small_integers(plain):
    x, (described, w) = plain.random(2, 64, 32, 32).round(), plain.filter(64, 64, 3, 3)
    conv, y = plain.make("Convolution", "2d", 1, 1, 1, 1, 1, 1, 1, 0), torch.empty_like(x)
    wanted, rounded = torch.conv2d(x, w.round_(), padding=1), []
    for algorithm in range(8):
        plain(
            "ConvolutionForward", plain.alpha, x, described, data(w), conv, algorithm, None, 0, plain.beta, y
        )
        torch.testing.assert_close(y, wanted, rtol=0, atol=0.01)
        rounded += [algorithm] * (not torch.equal(y, wanted))
    assert rounded == [6, 7]
