"""Random expressions, and how their values reach the output."""

import re
from contextlib import contextmanager
from dataclasses import dataclass

from amdgpu.generated.formulas import LOGIC, conditions_of, formulas_of
from amdgpu.generated.values import (
    BOOL,
    SCALARS,
    TABLE_LENGTH,
    TYPES,
    U32,
    VECTORS,
    Type,
    literal,
    table_offset,
)

PLACEHOLDER = re.compile(r"\$(?:\{(\w):(\w+)\}|(\w))")


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type
    # Only steers the choice of operands towards the scalar unit. No result depends on it.
    is_uniform: bool


class Body:
    """The lines of a function. It has `in`, `thread` and `block`, which count through the grid.

    Each node of an expression gets a variable. Only the root is kept and used again, which leaves
    the compiler free to fuse the others.
    """

    def __init__(self, random, kernel, has_record):
        self.random, self.kernel = random, kernel
        self.lines, self.variables, self.depth = [], [], 1
        # Where a statement runs at most once, its value has a place in the thread's record.
        self.has_record = has_record
        self.is_uniform, self.taken = False, []

    def chance(self, probability):
        return self.random.random() < probability

    def say(self, line):
        self.lines.append("  " * self.depth + line)

    @contextmanager
    def scope(self, opening, closing="}", repeats=False):
        outer = len(self.variables), self.has_record
        self.say(f"{opening} {{")
        self.depth += 1
        self.has_record &= not repeats
        yield
        self.depth -= 1
        del self.variables[outer[0] :]
        self.has_record = outer[1]
        self.say(closing)

    def define(self, type, text):
        name = self.kernel.new_name("v")
        self.say(f"{type} {name} = {text};")
        return name

    def remember(self, type, name):
        self.variables.append(Variable(name, type, self.is_uniform))
        return name

    def keep(self, type, name):
        self.remember(type, name)
        bits = f"bits_of<{type.unsigned}>({name})" if type.is_float else name
        stored = Type("u8") if type == BOOL else type.unsigned
        if self.has_record:
            offset = self.kernel.place_in_record(stored.size, name)
            self.say(f"*({stored}*)(record + {offset}) = {stored}({bits});")
        elif stored.length > 1 and stored.size <= 4:
            self.say(f"mix(trace, __builtin_bit_cast(u{stored.size * 8}, {bits}));")
        else:
            self.say(f"mix(trace, {bits});")

    def load(self, type, index):
        start = self.random.randrange(TABLE_LENGTH // type.length - self.kernel.threads)
        offset = table_offset(type.table) + start * type.size
        qualifier = "volatile" if self.chance(0.02) else "const"
        return self.define(type, f"(({qualifier} {type}*)(in + {offset}))[{index}]")

    def leaf(self, type):
        is_uniform = self.is_uniform or self.chance(0.12)
        # A formula that has one variable twice mostly folds away.
        usable = [
            each.name
            for each in self.variables
            if (each.type, each.is_uniform) == (type, is_uniform) and each.name not in self.taken
        ]
        if usable and self.chance(0.85):
            return self.random.choice(usable[-4:])
        if type == BOOL:
            return self.condition(1)
        name = self.load(type, "block" if is_uniform else "thread")
        self.variables.append(Variable(name, type, is_uniform))
        return name

    def expression(self, type, depth):
        """The name of a variable that has the value."""
        if depth <= 0:
            return self.leaf(type)
        if type == BOOL:
            return self.condition(depth)
        if self.chance(0.25):
            ways = [self.conversion] * 3 + [self.reinterpretation]
            ways += [self.element] if type.length == 1 else [self.vector, self.permutation]
            return self.define(type, self.random.choice(ways)(type, depth))
        formula = self.random.choice(formulas_of(type))
        return self.define(type, f"{type}({self.filled(formula, type, depth)})")

    def operand(self, type, depth):
        return self.expression(type, depth - self.random.choice([1, 2, 2]))

    def index(self, limit):
        value = self.expression(Type(self.random.choice(["u32", "u32", "u16", "u8"])), 0)
        return self.define(U32, f"({value} ^ {value} >> 3) % {limit}U")

    def condition(self, depth):
        if depth > 1 and self.chance(0.4):
            return self.define(BOOL, self.filled(self.random.choice(LOGIC), U32, depth))
        type = self.random.choice([type for type in SCALARS if type.element != "bf16"])
        return self.define(BOOL, self.filled(self.random.choice(conditions_of(type)), type, depth))

    def filled(self, formula, type, depth):
        random = self.random
        words = {"T": type, "U": type.unsigned, "S": type.signed, "n": type.bits}
        words["W"] = f"{type.element[0]}{2 * type.bits}"

        def choose(letter, other_type):
            if letter in "pq":
                return self.operand(BOOL, depth)
            if letter in "st":
                return random.randrange(1, type.bits)
            if letter == "D":
                return f"{type}({random.randrange(2, 2 ** random.randrange(2, type.bits))}LL)"
            wanted = Type.named(other_type) if other_type else type
            if letter in "KL" or (letter != "a" and self.chance(0.1)):
                return self.define(wanted, literal(random, wanted))
            return self.operand(wanted, depth)

        def word(match):
            letter = match[1] or match[3]
            if letter not in words:
                self.taken = list(words.values())
                words[letter] = choose(letter, match[2])
            return str(words[letter])

        return PLACEHOLDER.sub(word, formula).replace("@", "__builtin_elementwise_")

    def conversion(self, to, depth):
        source = Type(self.random.choice(SCALARS).element, to.length)
        # Compilers round twice on their way to bf16 from anything but f32.
        if to.element == "bf16":
            source = Type("f32", to.length)
        elif source.element == "bf16" and to.element != "f32":
            source = Type("f16", to.length)
        if source.size > 16:
            source = Type("u8", to.length)
        x = self.operand(source, depth)
        if source.is_float and not to.is_float:
            limit = 2.0 ** (to.bits - to.is_signed)
            low, high = f"{source}({-limit if to.is_signed else -1})", f"{source}({limit})"
            x = f"({x} > {low}) & ({x} < {high}) ? {x} : {source}(7)"
        return f"convert<{to}>({x})"

    def reinterpretation(self, to, depth):
        source = self.random.choice([type for type in TYPES if type.size == to.size])
        x = self.operand(source, depth)
        bits = f"bits_of<{source.unsigned}>({x})" if source.is_float else x
        return f"__builtin_bit_cast({to}, {bits})"

    def element(self, type, depth):
        lengths = [vector.length for vector in VECTORS if vector.scalar == type] or [2]
        vector = Type(type.element, self.random.choice(lengths))
        x = self.operand(vector, depth)
        place = self.index(vector.length) if self.chance(0.3) else vector.length - 1
        return f"{x}[{place}]"

    def vector(self, type, depth):
        return f"{{{', '.join(self.operand(type.scalar, depth) for _ in range(type.length))}}}"

    def permutation(self, type, depth):
        a, b = self.operand(type, depth), self.operand(type, depth)
        places = ", ".join(str(self.random.randrange(2 * type.length)) for _ in range(type.length))
        return f"__builtin_shufflevector({a}, {b}, {places})"
