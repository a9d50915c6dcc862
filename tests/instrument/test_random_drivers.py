"""Random drivers make the same accesses once they are rewritten."""
import itertools
import random

import pytest

from rig import Drivers, needs_pass

pytestmark = needs_pass


class Generator:
    """No statement has two accesses whose order C leaves open."""

    TYPES = ["uint8_t", "int8_t", "uint16_t", "int16_t", "uint32_t", "int32_t", "uint64_t",
             "int64_t"]
    MEMORY = ["dev->a", "dev->b", "dev->wide", "dev->half", "dev->byte", "dev->signed_word",
              "dev->bits", "dev->word", "dev->bytes[2]", "dev->table[v0 & 1]", "(*alias)"]
    LOCALS = ["v0", "v1", "v2", "v3"]

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def place(self):
        return self.pick(self.pick([self.LOCALS, self.MEMORY]))

    def expression(self, depth, reads):
        if not depth:
            return "READ(REG_A)" if reads else self.pick(
                [self.place(), self.place(), self.pick(["3", "-7", "0x80000000u", "1ll << 40"])
                 .join("()")])
        inner, other = self.expression(depth - 1, reads), self.expression(depth - 1, False)
        left, right = self.random.sample([inner, other], 2)
        return self.pick([f"({left} {self.pick('+-*&|^')} {right})"] * 4 + [
            f"({self.pick('~-+!')}{inner})", f"(({self.pick(self.TYPES)}){inner})",
            f"({left} {self.pick(['<<', '>>'])} ({right} & 31))", f"({inner} >> 5)",
            f"({left} < {right})"])

    def statement(self, depth):
        value = self.expression(self.random.randrange(4), self.random.random() < 0.5)
        choices = [f"{self.place()} = {value};", f"WRITE(REG_B, {value});",
                   f"{self.place()} {self.pick('+-*&|^')}= {value};"] * 4
        choices += [f"{self.place()} >>= {value} & 7;", f"{self.pick(self.MEMORY)}++;", "unlock();",
                    f"helper(dev, {value});"]
        if depth:
            block = " ".join(self.statement(depth - 1) for _ in range(3))
            choices += [f"if ({value}) {{ {block} }}", f"for (int i = 0; i < 3; i++) {{ {block} }}"]
        return self.pick(choices)

    def driver(self, name):
        return "\n".join([
            f"DRIVER({name})", "{", "uint32_t *alias = seed & 1 ? &dev->a : &dev->table[1];",
            *(f"{self.pick(self.TYPES)} {local} = seed;" for local in self.LOCALS),
            *(self.statement(2) for _ in range(14)), "return v0 ^ v1 ^ v2 ^ v3;", "}\n"])


@pytest.mark.parametrize("seed, count", [(0, 40), pytest.param(1, 1000, marks=pytest.mark.long)])
def test_random_drivers(seed, count, tmp_path):
    generator = Generator(seed)
    source = tmp_path / "random.c"
    source.write_text(
        '#include "tests/instrument/machine.h"\n'
        "static void helper(struct device *dev, int x) { dev->b ^= READ(REG_C) + x; }\n" +
        "".join(generator.driver(f"driver_{i}") for i in range(count)))
    drivers = Drivers(tmp_path, [source])
    before, after = drivers.run("original"), drivers.run("rewritten")
    for name in drivers.names:
        assert [run.events for run in after[name]] == [run.events for run in before[name]], name
    runs = list(itertools.chain(*after.values()))
    assert sum(bool(action.expression) for run in runs for action in run.actions()) > len(runs)
