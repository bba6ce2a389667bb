"""Plain reference implementations of the cache, predictor and pipeline models, which read a trace."""

from collections import Counter, OrderedDict, deque
from typing import NamedTuple

CACHE_COUNTS = "reads", "writes", "hits", "misses", "writebacks", "compulsory", "capacity", "conflict"


class Executed(NamedTuple):
    """One executed instruction. `kind` is alu, load, store, branch, jump or indirect. Addresses are bytes."""

    pc: int
    kind: str
    sources: tuple = ()
    destination: object = None
    stored_register: object = None
    address: int = 0
    target: int = 0
    is_taken: bool = False


class ReferenceCache:
    def __init__(self, next_level, size, block, ways, replace, write, penalty):
        self.next_level = next_level
        self.block_size = block
        self.line_count = size // block
        self.ways = self.line_count if ways == "full" else ways
        self.replace = replace
        self.write = write
        self.penalty = penalty
        # Each maps a block to its dirty bit, with the next victim first.
        self.sets = [OrderedDict() for _ in range(self.line_count // self.ways)]
        self.associative = OrderedDict()
        self.seen = set()
        self.counts = dict.fromkeys(CACHE_COUNTS, 0)

    def access_address(self, address, is_write):
        block = address // self.block_size
        lines = self.sets[block % len(self.sets)]
        allocates = not (is_write and self.write == "through")
        self.counts["writes" if is_write else "reads"] += 1
        if block in lines:
            self.counts["hits"] += 1
            if self.replace == "lru":
                lines.move_to_end(block)
        else:
            self.counts["misses"] += 1
            repeated_kind = "conflict" if block in self.associative else "capacity"
            self.counts[repeated_kind if block in self.seen else "compulsory"] += 1
            if allocates:
                self.fill_line(lines, block)
        if is_write and allocates:
            lines[block] = True
        elif is_write and self.next_level:
            self.next_level.access_address(address, True)
        self.seen.add(block)
        if block in self.associative or allocates:
            self.associative[block] = None
            self.associative.move_to_end(block)
            if len(self.associative) > self.line_count:
                self.associative.popitem(last=False)

    def fill_line(self, lines, block):
        if len(lines) == self.ways:
            victim, is_dirty = lines.popitem(last=False)
            self.counts["writebacks"] += is_dirty
            if is_dirty and self.next_level:
                self.next_level.access_address(victim * self.block_size, True)
        lines[block] = False
        if self.next_level:
            self.next_level.access_address(block * self.block_size, False)


class ReferencePredictor:
    def __init__(self, kind, entries=1024, history=8):
        self.kind = kind
        self.states = [0 if kind == "1bit" else 1] * entries
        self.outcomes = deque([0] * history, maxlen=history)

    def is_mispredicted(self, branch):
        index = branch.pc // 4 % len(self.states)
        if self.kind == "gshare":
            history = sum(outcome << bit for bit, outcome in enumerate(self.outcomes))
            index = (index ^ history) % len(self.states)
            self.outcomes.appendleft(int(branch.is_taken))
        state = self.states[index]
        if self.kind == "1bit":
            self.states[index] = int(branch.is_taken)
        else:
            self.states[index] = min(3, state + 1) if branch.is_taken else max(0, state - 1)
        predictions = {
            "not-taken": False,
            "taken": True,
            "btfn": branch.target <= branch.pc,
            "1bit": state == 1,
        }
        return predictions.get(self.kind, state >= 2) != branch.is_taken


def simulate_pipeline(slots, forwarding, branch):
    """Move `slots`, in which None is a flushed fetch, through the stages. Return cycles and stalls."""
    waiting = deque(slots)
    # The content of IF, ID, EX, MEM and WB during the present cycle.
    stages = [None] * 5
    cycle_count = stall_count = 0
    while waiting or any(stage is not None for stage in stages[:4]):
        cycle_count += 1
        if stages[1] and must_wait(stages[1], stages[2:4], forwarding == "on", branch):
            stall_count += 1
            stages = [*stages[:2], None, *stages[2:4]]
        else:
            # False is a flushed fetch, which still takes a cycle in each stage.
            stages = [waiting.popleft() or False if waiting else None, *stages[:4]]
    return cycle_count, stall_count


def must_wait(consumer, producers, has_forwarding, branch):
    """Return whether `consumer` must stay in ID after this cycle, given the `producers` in EX and MEM."""
    is_resolved_in_id = branch == "id" and consumer.kind in ("branch", "indirect")
    for register in {*consumer.sources, consumer.stored_register} - {None}:
        writers = (pair for pair in zip(("EX", "MEM"), producers, strict=True) if pair[1])
        stage, producer = next((pair for pair in writers if pair[1].destination == register), (None, None))
        if producer is None:
            continue
        if not has_forwarding:
            return True
        is_load = producer.kind == "load"
        if is_resolved_in_id and (stage == "EX" or is_load):
            return True
        if register in consumer.sources and stage == "EX" and is_load:
            return True
    return False


def compute_expected_results(trace, settings, has_delay_slots=False):
    """Return the JSON field `models` for `trace`. `settings` has a mapping for each model that is on."""
    caches = {}
    for name in ("l2", "dcache", "icache"):
        if name in settings:
            caches[name] = ReferenceCache(caches.get("l2"), **settings[name])
    predictor = ReferencePredictor(**settings.get("predictor", {"kind": "not-taken"}))
    pipeline = settings.get("pipeline", {"forwarding": "on", "branch": "ex"})
    branch_cost = {"id": 1, "ex": 2, "mem": 3}[pipeline["branch"]]
    counts = Counter()
    slots = []
    delayed_cost = 0
    for instruction in trace:
        if "icache" in caches:
            caches["icache"].access_address(instruction.pc, False)
        if "dcache" in caches and instruction.kind in ("load", "store"):
            caches["dcache"].access_address(instruction.address, instruction.kind == "store")
        cost = {"jump": 1, "indirect": branch_cost}.get(instruction.kind, 0)
        if instruction.kind == "branch":
            counts["branches"] += 1
            if predictor.is_mispredicted(instruction):
                counts["mispredictions"] += 1
                cost = branch_cost
        if has_delay_slots:
            cost, delayed_cost = delayed_cost, max(0, cost - 1)
        slots += [instruction, *[None] * cost]
    slots += [None] * delayed_cost

    results = {name: cache.counts for name, cache in caches.items()}
    if "predictor" in settings:
        results["predictor"] = {name: counts[name] for name in ("branches", "mispredictions")}
    if "pipeline" in settings:
        cycle_count, data_stalls = simulate_pipeline(slots, **pipeline)
        memory_stalls = sum(cache.counts["misses"] * cache.penalty for cache in caches.values())
        results["pipeline"] = {
            "instructions": len(trace),
            "cycles": cycle_count + memory_stalls,
            "data_stalls": data_stalls,
            "control_stalls": len(slots) - len(trace),
            "memory_stalls": memory_stalls,
            "cpi": (cycle_count + memory_stalls) / len(trace),
        }
    return results
