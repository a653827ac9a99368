// The workload's ATen ops as an MLIR dialect. Attributes are properties, so making an op interns no dictionary.
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def AtenDialect : Dialect {
  let name = "aten";
  let cppNamespace = "::bench::aten";
}

class Aten_Op<string mnemonic, dag inputs, dag outputs = (outs AnyRankedTensor:$result)>
    : Op<AtenDialect, mnemonic, [Pure]> {
  let arguments = inputs;
  let results = outputs;
}

defvar Tensor = AnyRankedTensor;
defvar Ints = DenseI64ArrayAttr;

def GraphOp : Op<AtenDialect, "graph", [IsolatedFromAbove]> {
  let regions = (region SizedRegion<1>:$body);
}

def OutputOp : Op<AtenDialect, "output", [Terminator]> {
  let arguments = (ins Variadic<Tensor>:$values);
}

def AddOp : Aten_Op<"add.Tensor", (ins Tensor:$input, Tensor:$other, I64Attr:$alpha)>;
def AddmmOp : Aten_Op<"addmm.default", (ins Tensor:$bias, Tensor:$input, Tensor:$mat2, I64Attr:$beta, I64Attr:$alpha)>;
def BmmOp : Aten_Op<"bmm.default", (ins Tensor:$input, Tensor:$mat2)>;
def CloneOp : Aten_Op<"clone.default", (ins Tensor:$input, OptionalAttr<I64Attr>:$memory_format)>;
def GeluOp : Aten_Op<"gelu.default", (ins Tensor:$input, StrAttr:$approximate)>;
def LayerNormOp : Aten_Op<"layer_norm.default",
    (ins Tensor:$input, Ints:$normalized_shape, Tensor:$weight, Tensor:$bias, F64Attr:$eps, BoolAttr:$cudnn_enable)>;
def LinearOp : Aten_Op<"linear.default", (ins Tensor:$input, Tensor:$weight, Optional<Tensor>:$bias)>;
def MmOp : Aten_Op<"mm.default", (ins Tensor:$input, Tensor:$mat2)>;
def MulOp : Aten_Op<"mul.Tensor", (ins Tensor:$input, F64Attr:$other)>;
def NativeLayerNormOp : Aten_Op<"native_layer_norm.default",
    (ins Tensor:$input, Ints:$normalized_shape, Tensor:$weight, Tensor:$bias, F64Attr:$eps),
    (outs Tensor:$output, Tensor:$mean, Tensor:$rstd)>;
def ReshapeOp : Aten_Op<"reshape.default", (ins Tensor:$input, Ints:$shape)>;
def SelectOp : Aten_Op<"select.int", (ins Tensor:$input, I64Attr:$dim, I64Attr:$index)>;
def SoftmaxOp : Aten_Op<"_softmax.default", (ins Tensor:$input, I64Attr:$dim, BoolAttr:$half_to_float)>;
def TOp : Aten_Op<"t.default", (ins Tensor:$input)>;
def TransposeOp : Aten_Op<"transpose.int", (ins Tensor:$input, I64Attr:$dim0, I64Attr:$dim1)>;
def UnsafeViewOp : Aten_Op<"_unsafe_view.default", (ins Tensor:$input, Ints:$size)>;
def ViewOp : Aten_Op<"view.default", (ins Tensor:$input, Ints:$size)>;

// Only the extra rules name these.
def DivOp : Aten_Op<"div.Tensor", (ins Tensor:$input, Tensor:$other)>;
def EluOp : Aten_Op<"elu.default", (ins Tensor:$input, F64Attr:$alpha)>;
def LeakyReluOp : Aten_Op<"leaky_relu.default", (ins Tensor:$input, F64Attr:$negative_slope)>;
def NegOp : Aten_Op<"neg.default", (ins Tensor:$input)>;
def ReluOp : Aten_Op<"relu.default", (ins Tensor:$input)>;
def SigmoidOp : Aten_Op<"sigmoid.default", (ins Tensor:$input)>;
def SubOp : Aten_Op<"sub.Tensor", (ins Tensor:$input, Tensor:$other, I64Attr:$alpha)>;
def TanhOp : Aten_Op<"tanh.default", (ins Tensor:$input)>;
def UnsqueezeOp : Aten_Op<"unsqueeze.default", (ins Tensor:$input, I64Attr:$dim)>;
