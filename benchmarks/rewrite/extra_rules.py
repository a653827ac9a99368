"""The rules that make the workload's six a thousand, and that never fire.

Each names the op that produces every operand of its root, and at least one attribute. Two in three are near misses: a
piece of the workload with an op or an attribute changed here and there, so that a matcher has to look to find out.
"""

import random
from dataclasses import dataclass

COUNT = 994
Constant = bool | int | float | str


@dataclass(frozen=True)
class Attribute:
    name: str
    #: Its value in the workload.
    usual: Constant
    #: Values that it has nowhere in the workload.
    unusual: tuple[Constant, ...] = ()


@dataclass(frozen=True)
class Op:
    graft: str
    torch: str
    mlir: str
    operands: int
    attributes: tuple[Attribute, ...] = ()


@dataclass(frozen=True)
class Call:
    op: Op
    #: One for each attribute.
    values: tuple[Constant, ...]


@dataclass(frozen=True)
class Rule:
    """root(producer(...), ...) becomes the `neg` of the first producer's first operand."""

    root: Call
    producers: tuple[Call, ...]


ALPHA = Attribute("alpha", 1, (2, 3, 4, -1))
FACTORS = (0.01, 0.1, 0.2, 0.25, 0.5, 2.0)

ADD = Op("add", "add.Tensor", "AddOp", 2, (ALPHA,))
BMM = Op("bmm", "bmm.default", "BmmOp", 2)
GELU = Op("gelu", "gelu.default", "GeluOp", 1, (Attribute("approximate", "none", ("tanh",)),))
LINEAR = Op("linear", "linear.default", "LinearOp", 3)
MM = Op("mm", "mm.default", "MmOp", 2)
MUL = Op("mul", "mul.Tensor", "MulOp", 1, (Attribute("other", 0.125, FACTORS),))
RESHAPE = Op("reshape", "reshape.default", "ReshapeOp", 1)
SELECT = Op("select", "select.int", "SelectOp", 1, (Attribute("dim", 2, (0, 1)), Attribute("index", 0, (3, 4, 5))))
SOFTMAX = Op(
    "softmax_kernel",
    "_softmax.default",
    "SoftmaxOp",
    1,
    (Attribute("dim", -1, (0, 1)), Attribute("half_to_float", False)),
)
T = Op("t", "t.default", "TOp", 1)
TRANSPOSE = Op("transpose", "transpose.int", "TransposeOp", 1, (Attribute("dim0", 1, (0,)), Attribute("dim1", 2, (3,))))
VIEW = Op("view", "view.default", "ViewOp", 1)
PRESENT = [ADD, BMM, GELU, LINEAR, MM, MUL, RESHAPE, SELECT, SOFTMAX, T, TRANSPOSE, VIEW]

ABSENT = [
    Op("div", "div.Tensor", "DivOp", 2),
    Op("elu", "elu.default", "EluOp", 1, (Attribute("alpha", 1.0, FACTORS),)),
    Op("leaky_relu", "leaky_relu.default", "LeakyReluOp", 1, (Attribute("negative_slope", 0.3, FACTORS),)),
    Op("relu", "relu.default", "ReluOp", 1),
    Op("sigmoid", "sigmoid.default", "SigmoidOp", 1),
    Op("sub", "sub.Tensor", "SubOp", 2, (ALPHA,)),
    Op("tanh", "tanh.default", "TanhOp", 1),
    Op("unsqueeze", "unsqueeze.default", "UnsqueezeOp", 1, (Attribute("dim", 0, (1, 2)),)),
]

#: Roots with their producers, as they are in the workload before or after rewriting.
PIECES = [
    (ADD, [ADD, RESHAPE]),
    (BMM, [SELECT, TRANSPOSE]),
    (BMM, [SOFTMAX, SELECT]),
    (GELU, [LINEAR]),
    (MM, [GELU, T]),
    (MUL, [BMM]),
    (SELECT, [VIEW]),
    (SOFTMAX, [ADD]),
    (TRANSPOSE, [SELECT]),
    (VIEW, [BMM]),
]


def draw_call(op: Op, dice: random.Random) -> Call:
    return Call(
        op, tuple(dice.choice(a.unusual) if a.unusual and dice.random() < 0.4 else a.usual for a in op.attributes)
    )


def draw_rule(near_miss: bool, dice: random.Random) -> Rule:
    if near_miss:
        root, usual = dice.choice(PIECES)
        producers = [op if dice.random() < 0.6 else dice.choice(PRESENT + ABSENT) for op in usual]
    else:
        root = dice.choice(ABSENT)
        producers = dice.choices(PRESENT + ABSENT, k=root.operands)
    return Rule(draw_call(root, dice), tuple(draw_call(op, dice) for op in producers))


def is_absent(call: Call) -> bool:
    return call.op in ABSENT or any(value != a.usual for a, value in zip(call.op.attributes, call.values, strict=True))


def extra_rules() -> list[Rule]:
    dice = random.Random(1)
    # The producers count in any order, since graft lets `add` commute.
    rules: dict[tuple[Call, frozenset[Call]], Rule] = {}
    while len(rules) < COUNT:
        rule = draw_rule(len(rules) % 3 != 0, dice)
        calls = [rule.root, *rule.producers]
        # The six rules take every `mm` of a `t`, and graft refuses a set with a rule that can never fire.
        covered = (rule.root.op, rule.producers[-1].op) in [(MM, T), (VIEW, VIEW)]
        if any(map(is_absent, calls)) and any(call.values for call in calls) and not covered:
            rules.setdefault((rule.root, frozenset(rule.producers)), rule)
    return list(rules.values())
