"""Loads and stores, of the memory that a block shares and of a thread's own, and integer arithmetic."""

from fuzz import races
from fuzz.builder import Builder, Scope, lines
from fuzz.expressions import INTEGERS
from fuzz.places import WORD
from fuzz.tree import READ, Body, Statement

_ATOMICS = ("atomicAdd", "atomicAdd", "atomicXor", "atomicOr", "atomicAnd", "atomicMin", "atomicMax")


def _access(b: Builder, scope: Scope) -> Statement:
    place, roll = b.places.pick(list(scope.counters)), b.random.random()
    if roll < 0.42:
        return place.load()
    if roll < 0.8 or place.view.element != WORD:
        return place.store(b.value())
    if roll < 0.88:
        return place.write(f"{place.text} += {b.value()};")
    if roll < 0.9:
        b.may_fall_back |= bool(scope.jumps)  # A loop that ends by what an atomic gives may be a wait.
        return place.write(f"h += {b.pick((*_ATOMICS, 'atomicExch'))}(&{place.text}, h);")
    place, atomic = b.places.anywhere(), b.pick(_ATOMICS)
    if roll < 0.96:
        return Statement(f"{atomic}(&{place.text}, {b.value()});", place.accesses(atomic))
    if scope.converged and "?" not in place.view.pointer:
        return Statement(f"u = {place.view.at('0')}; h += u;", place.accesses(READ))
    return place.load()


def shared(b: Builder, scope: Scope) -> Body:
    statement = _access(b, scope)
    if scope.together is not None:
        if races.conflicts(scope.together, statement.accesses):
            return ()
        scope.together.update(statement.accesses)
    return (statement,)


def private(b: Builder, scope: Scope) -> Body:
    make, pick = b.expressions, b.pick
    name, type = pick(list(make.integers.items()))
    step = pick(("n", "1", "p.three", "t"))
    forms = (
        f"{name} = {make.integer(type)}; h += fold((u64){name});",
        f"{name} = {make.integer(type)};",
        f"h = h * 31 + {make.integer()};",
        f"h = h * 31 + fold((u64){make.integer(pick(INTEGERS))});",
        f"h = h * 31 + in[{make.input_index()}];",
        f"h = h * 31 + ((const {pick(('u32', 'i8', 'u16'))}*)in)[{make.input_index()}];",
        f"h += fold(((const {pick(('float2', 'Cell', 'u64', 'uchar4'))}*)in)[{make.input_index()}]);",
        f"h += fold(((const {pick(('float4', 'int3'))}*)in)[{make.input_index()}]);",
        f"f = {make.real()}; if (fabs(f) > 999) f = 3; h += (int)(f * 64);",
        f"local[{make.integer('u32', 1)} % 6] = h; h += local[{pick(('t % 6', '2', make.counter()))}];",
        f"h = h * 3 + local[{make.integer('u32', 1)} % 6];",
        f"h = h * 31 + *cursor; cursor += {step};",
        f"h = h * 31 + in[narrow]; narrow += {step};",
        "for (u32 k = g; k < p.count; k += stride) out[WIDE + k] += h ^ k;",
        f"for (int k = g; k {pick(('<', '<='))} (int)p.count; k += stride) h = h * 31 + in[k];",
        f"for (int k = t; k < {pick((3, 36, 100, 300))}; k += n) h += k * in[k + p.three];",
    )
    return lines(pick(forms))
