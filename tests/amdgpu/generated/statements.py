"""Random statements: control flow, memory, and work that threads do together.

Each takes a Body, and `room`, which is how many more levels of statements may nest in it.
"""

from amdgpu.generated.expressions import Body, Variable
from amdgpu.generated.values import BOOL, SCALARS, TYPES, U32, Type, literal

INTEGERS = [type for type in SCALARS if not type.is_float]
# How an array of integers may be read, besides as what it is.
VIEWS = [Type.named(name) for name in ["u8", "i8", "u16", "i16", "u32", "u64", "u32x4"]]


def some_type(body):
    return body.random.choice(body.kernel.types)


def compute(body, room=0):
    type = BOOL if body.chance(0.06) else some_type(body)
    body.keep(type, body.expression(type, body.random.choice([1, 2, 2, 3])))


def compute_uniform(body, room):
    outer, body.is_uniform = body.is_uniform, True
    body.random.choice([compute] * 5 + [branch, loop] * (room > 0))(body, 0)
    body.is_uniform = outer


def carried(body):
    """A variable that nested statements assign."""
    type = some_type(body)
    return type, body.remember(type, body.define(type, body.leaf(type)))


def assign(body, variable, room):
    if room > 0 and body.chance(0.6):
        body.random.choice(PRIVATE)(body, room - 1)
    type, name = variable
    body.say(f"{name} = {body.expression(type, 1)};")
    if not body.has_record:
        body.keep(type, name)


def branch(body, room):
    variable = carried(body)
    with body.scope(f"if ({body.condition(2)})"):
        assign(body, variable, room)
    if body.chance(0.5):
        with body.scope("else"):
            assign(body, variable, room)
    body.keep(*variable)


def switch(body, room):
    variable = carried(body)
    with body.scope(f"switch ({body.index(6)})"):
        for label in body.random.sample([*(f"case {i}" for i in range(5)), "default"], 3):
            with body.scope(f"{label}:"):
                assign(body, variable, room - 1)
                body.say("break;" if body.chance(0.7) else "// Falls through.")
    body.keep(*variable)


def loop(body, room):
    variable, i = carried(body), body.kernel.new_name("step")
    count = body.index(7) if body.chance(0.8) else 2
    # Copies of a body cost time to compile, and bring no new instructions.
    if count != 2:
        body.say("#pragma nounroll")
    with body.scope(f"for (u32 {i} = 0; {i} < {count}; ++{i})", repeats=True):
        body.remember(U32, i)
        if body.chance(0.3):
            body.say(f"if ({body.condition(1)}) continue;")
        assign(body, variable, room)
        if body.chance(0.5):
            body.say(f"if ({body.condition(1)}) break;")
    body.keep(*variable)


def private_array(body, room):
    """The compiler keeps a short one in registers, and a long one in scratch memory."""
    type, name = some_type(body), body.kernel.new_name("array")
    length = body.random.choice([3, 4, 8, 16, 40, 72] if type.size <= 4 else [2, 4, 36])
    a, b = body.leaf(type), body.leaf(type)
    body.say(f"alignas(16) {type} {name}[{length}];")
    if length > 16:
        body.say("#pragma nounroll")
    body.say(f"for (u32 i = 0; i < {length}; ++i) {name}[i] = i % 3 ? {a} : {b};")
    body.say(f"{name}[{body.index(length)}] = {body.expression(type, 1)};")
    body.keep(type, body.define(type, f"{name}[{body.index(length)}]"))
    read_as_other_type(body, type, name, length)


def read_as_other_type(body, type, array, length):
    view = body.random.choice(VIEWS)
    count = length * type.size // view.size
    if count and not type.is_float:
        read(body, view, f"(({view}*){array})[{body.index(count)}]")


def read(body, type, place):
    """Loads also widen their value, or fill half of a register."""
    if type.size < 4 and type.length == 1 and body.chance(0.6):
        if body.chance(0.5) and not type.is_float:
            type = Type("i32")
        else:
            type = Type(type.element if type.is_float else "i16", 2)
            halves = [body.leaf(type.scalar), f"{type.element}({place})"]
            place = f"{{{', '.join(body.random.sample(halves, 2))}}}"
    body.keep(type, body.define(type, place))


def constant_table(body, room):
    type, name = body.random.choice(SCALARS), body.kernel.new_name("table")
    length = body.random.randint(3, 12)
    values = ", ".join(literal(body.random, type) for _ in range(length))
    space = body.random.choice(["CONSTANT", "GLOBAL", "static CONSTANT const"])
    body.kernel.declarations.append(f"{space} {type} {name}[] = {{{values}}};")
    read(body, type, f"{name}[{body.index(length)}]")


def function(caller, result, parameters, pointee, room):
    body, name = Body(caller.random, caller.kernel, False), caller.kernel.new_name("function")
    body.variables = [Variable(f"p{i}", type, False) for i, type in enumerate(parameters)]
    listed = "".join(f", {each.type} {each.name}" for each in body.variables)
    body.remember(pointee, body.define(pointee, "*place"))
    body.random.choice(PRIVATE + [call] * 4 * (room > 0))(body, room)
    body.say(f"*place = {body.expression(pointee, 1)};")
    if body.chance(0.3):
        body.say(f"if ({body.condition(1)}) return {body.leaf(result)};")
    body.say(f"return {body.expression(result, 1)};")
    context = f"const u8* in, u32 thread, u32 block, u32& trace, {pointee}* place"
    caller.kernel.declarations += [
        f"FUNCTION {result} {name}({context}{listed}) {{",
        *body.lines,
        "}",
    ]
    return name


def call(body, room):
    """The callee gets a pointer that is private in some threads, and may be not in others."""
    result, pointee, *parameters = (some_type(body) for _ in range(body.random.randint(3, 5)))
    signature = result, parameters, pointee, room - 1
    callee = function(body, *signature)
    if body.chance(0.2):
        callee = f"({body.condition(1)} ? {callee} : {function(body, *signature)})"
    place = f"&{body.define(pointee, body.leaf(pointee))}"
    if body.has_record and body.chance(0.6):
        other = own_cell(body, pointee, body.chance(0.5))
        place = body.define(f"{pointee}*", f"{body.condition(1)} ? {place} : {other}")
    arguments = ", ".join([place, *map(body.leaf, parameters)])
    body.keep(result, body.define(result, f"{callee}(in, thread, block, trace, {arguments})"))
    body.keep(pointee, body.define(pointee, f"*{place}"))


def shared_array(body, type, length):
    name = body.kernel.new_name("tile")
    body.say(f"SHARED {type} {name}[{length}];")
    return name


def own_cell(body, type, is_shared):
    """A pointer to a value that no other thread touches."""
    if is_shared:
        cell = f"{shared_array(body, type, body.kernel.block_size)} + local"
    else:
        # A NaN may stay there, so it is not part of the output.
        cell = f"({type}*)(workspace + {body.kernel.place_in_workspace(type.size)}) + thread"
    name = body.define(f"{type}*", cell)
    body.say(f"*{name} = {body.leaf(type)};")
    return name


def exchange(body, room):
    type, size = body.random.choice(TYPES), body.kernel.block_size
    rows = body.random.choice([1, 2])
    tile = shared_array(body, type, rows * size)
    for row in range(rows):
        body.say(f"{tile}[local + {row * size}] = {body.expression(type, 1)};")
    body.say("barrier();")
    index = body.index(size)
    for row in range(rows):
        read(body, type, f"{tile}[{index} + {row * size}]")
    read_as_other_type(body, type, tile, rows * size)
    if not body.has_record:
        body.say("barrier();")


def rounds(body, room):
    """A loop that a block's threads go through together."""
    variable, count = carried(body), body.load(U32, "block")
    body.say("#pragma nounroll")
    with body.scope(f"for (u32 round = 0; round <= {count} % 3; ++round)", repeats=True):
        body.random.choice([exchange, shuffle])(body, 0)
        assign(body, variable, 0)
    body.keep(*variable)


def shuffle(body, room):
    if body.kernel.block_size % 32:
        return exchange(body, room)
    random, x = body.random, body.expression(U32, 1)
    step, quad = random.randint(1, 15), random.randrange(256)
    control, source = random.choice(
        [
            (quad, f"(place & 12) + ({quad} >> place % 4 * 2 & 3)"),
            (0x100 + step, f"place + {step}"),
            (0x110 + step, f"place - {step}"),
            (0x120 + step, f"(place - {step}) & 15"),
            (0x140, "15 - place"),
            (0x141, "place ^ 7"),
        ]
    )
    masks = "3, 15" if body.chance(0.6) else f"{random.randint(1, 3)}, {random.randint(1, 15)}"
    dpp = f"dpp<{control}, {masks}, {random.choice(['true', 'false'])}>"
    source = source.replace("place", "int(local % 16)")
    fields = [random.choice([31, 24]), random.choice([0, 0, 5]), random.randrange(32)]
    ways = [
        lambda: f"shuffle({x}, {body.leaf(U32)})",
        lambda: f"broadcast({x}, {random.randrange(32)})",
        lambda: f"ballot({body.condition(2)}) ^ {x}",
        lambda: f"swizzle<{str(fields)[1:-1]}>({x}, local % 32)",
        lambda: f"{dpp}({body.leaf(U32)}, {x}, local % 32, {source})",
        # The compiler folds this move into the sum.
        lambda: f"{dpp}(0, {x}, local % 32, {source}) {random.choice('+-^|')} {body.leaf(U32)}",
    ]
    return body.keep(U32, body.define(U32, random.choice(ways)()))


def atomic_operation(body):
    """The type, name and operand of updates that give the same in any order."""
    random = body.random
    if body.chance(0.2):
        type = Type(random.choice(["f32", "f64"]))
        return type, "fetch_add", f"{type}({body.expression(Type('i8'), 1)})"
    if body.chance(0.1):
        return U32, random.choice(["fetch_uinc", "fetch_udec"]), f"{random.randint(2, 40)}U"
    type = Type(random.choice(["u32", "i32", "u64", "i64"] * 4 + ["u8", "i16"]))
    name = random.choice(["add", "add", "sub", "min", "max", "and", "or", "xor"])
    return type, f"fetch_{name}", body.expression(type, 1)


def atomic(body, name, cell, operand, is_shared):
    order = body.random.choice(["RELAXED"] * 4 + ["ACQUIRE", "SEQ_CST"])
    scope = "WRKGRP" if is_shared else "DEVICE"
    return f"__scoped_atomic_{name}({cell}, {operand}, __ATOMIC_{order}, __MEMORY_SCOPE_{scope})"


def update(body, type, name, operand, cells, count, is_shared):
    # The compiler combines a wave's updates of one cell.
    index = body.index(count) if body.chance(0.6) else f"block % {count}"
    guard = f"if ({body.condition(1)}) " if body.chance(0.4) else ""
    body.say(f"{guard}{atomic(body, name, f'{cells} + {index}', operand, is_shared)};")


def global_atomic(body, room):
    type, name, operand = atomic_operation(body)
    count = 64
    cells = f"({type}*)(totals + {body.kernel.place_in_totals(type, count)})"
    update(body, type, name, operand, cells, count, is_shared=False)


def shared_atomic(body, room):
    type, name, operand = atomic_operation(body)
    count = -(-body.kernel.block_size // 8) * 4
    cells = shared_array(body, type, count)
    first = body.leaf(Type("i8") if type.is_float else type)
    body.say(
        f"for (u32 i = local; i < {count}; i += {body.kernel.block_size}) {cells}[i] = {first};"
    )
    body.say("barrier();")
    update(body, type, name, operand, cells, count, is_shared=True)
    body.say("barrier();")
    body.keep(type, body.define(type, f"{cells}[local % {count}]"))


def returning_atomic(body, room):
    type, is_shared = Type(body.random.choice(["u32", "i32", "u64", "i64"])), body.chance(0.5)
    cell, x = own_cell(body, type, is_shared), body.leaf(type)
    if body.chance(0.25):
        old = body.define(type, f"{body.condition(1)} ? *{cell} : {body.leaf(type)}")
        operands = f"&{old}, {x}, false, __ATOMIC_RELAXED"
        body.say(f"{atomic(body, 'compare_exchange_n', cell, operands, is_shared)};")
    else:
        names = [f"fetch_{name}" for name in ["add", "sub", "min", "max", "and", "or", "xor"]]
        name = body.random.choice([*names, "exchange_n"])
        old = body.define(type, atomic(body, name, cell, x, is_shared))
    body.keep(type, old)
    body.keep(type, body.define(type, f"*{cell}"))


def spill(body, room):
    body.kernel.attributes = "FEW_REGISTERS "
    body.say("claim_registers();")
    compute(body)


def leave(body, room):
    body.say(f"if ({body.condition(2)}) return;")
    compute(body)


# Those that any thread may run alone, as often as it likes.
PRIVATE = [compute] * 6 + [compute_uniform, branch, branch, loop, constant_table]
STRUCTURES = [
    *[branch, loop, exchange, shuffle] * 3,
    *[switch, call, private_array, global_atomic, shared_atomic] * 2,
    *[constant_table, rounds, returning_atomic, spill],
]
