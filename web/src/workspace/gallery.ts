// The examples that the gallery offers. They are the repository's own.

import alternating from "text:examples/mips32/alternating.mips";
import breakout from "text:examples/mips32/breakout.mips";
import handler from "text:examples/mips32/handler.mips";
import mandelbrot from "text:examples/mips32/mandelbrot.mips";
import matrix from "text:examples/mips32/matrix.mips";
import mipsNewton from "text:examples/mips32/newton.mips";
import palindrome from "text:examples/mips32/palindrome.mips";
import mipsPrimes from "text:examples/mips32/primes.mips";
import quicksort from "text:examples/mips32/quicksort.mips";
import lighthouse from "text:examples/nip/lighthouse.nip";
import sum from "text:examples/nip/sum.nip";
import hanoi from "text:examples/ourmips/hanoi.ourMIPS";
import largest from "text:examples/ourmips/largest.ourMIPS";
import multiply from "text:examples/ourmips/multiply.ourMIPS";
import sieve from "text:examples/ourmips/primes.ourMIPS";
import sortMemory from "text:examples/ourmips/sort.json";
import sort from "text:examples/ourmips/sort.ourMIPS";
import add from "text:examples/register/add.rm";
import collatz from "text:examples/register/collatz.rm";
import divide from "text:examples/register/divide.rm";
import product from "text:examples/register/multiply.rm";
import power from "text:examples/register/power.rm";
import primes from "text:examples/register/primes.rm";
import universal from "text:examples/register/universal.rm";
import riscvFibonacci from "text:examples/rv32/fibonacci.rv32";
import riscvHello from "text:examples/rv32/hello.rv32";
import newton from "text:examples/rv32/newton.rv32";
import trap from "text:examples/rv32/trap.rv32";
import cube from "text:examples/stack/cube.asm";
import factorial from "text:examples/stack/factorial.asm";
import fibonacci from "text:examples/stack/fibonacci.stack";
import guess from "text:examples/stack/guess.asm";
import wrongSubmission from "text:exercise/class/wrong.ourMIPS";
import solution from "text:exercise/solution.ourMIPS";
import spec from "text:exercise/spec.toml";
import type { NewFile } from "./file";
import type { Settings } from "./settings";

export interface Example {
  title: string;
  description: string;
  /** The program comes first. */
  files: [NewFile, ...NewFile[]];
}

function createExample(
  title: string,
  description: string,
  texts: Record<string, string>,
  settings?: Partial<Settings>,
) {
  const [first, ...rest] = Object.entries(texts).map(([name, text]) => ({
    name,
    text: text.replaceAll("\r", ""),
  }));
  return { title, description, files: [{ ...first, settings }, ...rest] } as Example;
}

export const WELCOME = createExample("Multiply", "By shifting and adding", { "multiply.ourMIPS": multiply });

export const EXAMPLES = [
  WELCOME,
  createExample("Primes", "The sieve of Eratosthenes", { "primes.ourMIPS": sieve }),
  createExample("Towers of Hanoi", "Recursion, with macros", { "hanoi.ourMIPS": hanoi }),
  createExample(
    "Sort",
    "A list from a memory file",
    { "sort.ourMIPS": sort, "sort.json": sortMemory },
    { memory: "sort.json", env: "mixed" },
  ),
  createExample(
    "Largest",
    "Two mistakes for the debugger",
    { "largest.ourMIPS": largest },
    { input: "3 -7 -2 -5", seed: "1" },
  ),
  createExample("An exercise", "Why does it fail its tests?", {
    "exercise/gcd.ourMIPS": wrongSubmission,
    "exercise/spec.toml": spec,
    "exercise/solution.ourMIPS": solution,
  }),
  createExample("Add", "The lecture's first machine", { "add.rm": add }),
  createExample("Multiply", "A loop inside a loop", { "multiply.rm": product }),
  createExample("Divide", "Quotient and remainder", { "divide.rm": divide }),
  createExample("Power", "Numbers of any size", { "power.rm": power }),
  createExample("Collatz", "Built from gadgets", { "collatz.rm": collatz }),
  createExample("Count primes", "With a macro of its own", { "primes.rm": primes }),
  createExample(
    "Universal machine",
    "Runs a Gödel number",
    { "universal.rm": universal, "add.rm": add },
    { set: "r1 = @add.rm\nr2 = [3, 4]" },
  ),
  createExample("Cube", "A first call", { "cube.asm": cube }),
  createExample("Factorial", "Recursion. Try 1000", { "factorial.asm": factorial }),
  createExample("Fibonacci", "Tail calls, written as a list", { "fibonacci.stack": fibonacci }),
  createExample("Guess my number", "By binary search", { "guess.asm": guess }),
  createExample("Sum", "Slots, calls and the library", { "sum.nip": sum }),
  createExample(
    "The Lighthouse",
    "A small text adventure",
    { "lighthouse.nip": lighthouse },
    { allowFiles: true },
  ),
  createExample("Palindrome", "Strings and macros", { "palindrome.mips": palindrome }),
  createExample("Sieve on the heap", "Bytes, loops and system calls", { "primes.mips": mipsPrimes }),
  createExample("Quicksort", "Recursion, with the calling convention", { "quicksort.mips": quicksort }),
  createExample("Newton's method", "A square root in double precision", { "newton.mips": mipsNewton }),
  createExample(
    "Matrix traversal",
    "Row order and column order, for the cache model",
    {
      "matrix.mips": matrix,
    },
    { models: { dcache: "" } },
  ),
  createExample(
    "Alternating branch",
    "Defeats a 2-bit predictor",
    { "alternating.mips": alternating },
    { models: { predictor: "2bit", pipeline: "" } },
  ),
  createExample("Exception handler", "Reports three exceptions, and resumes", { "handler.mips": handler }),
  createExample("Mandelbrot set", "Draws on the bitmap display", { "mandelbrot.mips": mandelbrot }),
  createExample("Breakout", "A game, with keys and tones", { "breakout.mips": breakout }),
  createExample("Greeting", "Strings and system calls", { "hello.rv32": riscvHello }),
  createExample("Fibonacci", "Recursion, with the calling convention", { "fibonacci.rv32": riscvFibonacci }),
  createExample("Square root", "Newton's method in floating point", { "newton.rv32": newton }),
  createExample("Trap handler", "Catches a misaligned load", { "trap.rv32": trap }),
];
