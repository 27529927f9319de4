"""Device functions that ask not to be inlined."""

from dataclasses import replace

from fuzz.builder import Builder, Scope, lines
from fuzz.tree import Body, Compound, Flow

_FUNCTIONS = {
    "narrowed": (
        "i8 narrowed(i8 low, u16 high, bool flip) { return flip ? low - high : low / 3 + (high >> 9); }",
        "h += narrowed(h, in[g], t % 3);",
    ),
    "found": (
        "int found(const u32* from, u32 key) {"
        " for (int k = 0; k < 5; k++) if ((from[k] & 3) == key) return k; return -1; }",
        "h = h * 31 + found(in + g, h & 3);",
    ),
    "divided": (
        "void divided(u32 word, u32* high, u16& low) { *high += word >> 16; if (word & 1) low = word; }",
        "{ u16 low = 5; divided(h, &local[t % 6], low); h += low + local[1]; }",
    ),
    "marked": (
        "u32 marked(u32* word, u32 by) { const u32 old = *word; if (by % 3) *word += by; return old; }",
        "h += marked(out + MARKS + g, h);",
    ),
    "scaled": (
        "float2 scaled(float4 v, double by) { return make_float2(v.x / by, v.w - v.y); }",
        "{ const float2 v = scaled(((const float4*)floats)[t], doubles[g]); h += bits(v.x) ^ bits(v.y); }",
    ),
    "placed": (
        "u32 placed() { return threadIdx.x * 5 + threadIdx.y + blockIdx.x * gridDim.y; }",
        "h ^= placed();",
    ),
    "common": (
        "u32 common(u32 one, u32 other) { return other ? common(other, one % other) : one; }",
        "h += common(h, t);",
    ),
}


def call(b: Builder, scope: Scope) -> Body:
    name = b.pick(list(_FUNCTIONS))
    definition, use = _FUNCTIONS[name]
    b.functions[name] = f"__device__ __noinline__ {definition}"
    return lines(use)


def closure(b: Builder, scope: Scope) -> Body:
    """Any code, barriers and collectives too, in a function that captures the kernel's variables."""
    if not b.may_nest(scope):
        return ()
    leaves = not scope.converged and scope.members is None
    inner = replace(scope.deeper(), jumps=("return",) * leaves, in_function=True)
    frame = ("[&]() __attribute__((noinline)) {", "}();")
    return (Compound(Flow.BRANCH if scope.converged else Flow.DIVERGENT, frame, (b.arm(inner),)),)
