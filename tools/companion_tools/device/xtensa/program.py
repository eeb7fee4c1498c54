"""The little Linux program that qemu runs, and stand-ins for the MicroPython that viper calls.

It shares its memory with the host. For each byte on its standard input, it makes the call that
the mailbox describes and answers with a byte. An integer or a buffer's address is passed as
MicroPython holds a small integer, doubled plus one; a function is the address of three words.
"""

import struct

BASE = 1 << 27  # of the shared memory
SIZE = 1 << 23
MAILBOX = BASE  # the function, the number of arguments, the result, and then the arguments
RESULT, ARGUMENTS = MAILBOX + 8, MAILBOX + 12
GLOBALS = BASE + (1 << 12)  # the value of each name, by its number
START = 1 << 22  # where the program itself lies

_MMAP, _READ, _WRITE, _EXIT = 80, 12, 13, 118  # Linux's numbers for them on Xtensa


def _word(value: int) -> bytes:
    return (value & 0xFFFFFF).to_bytes(3, "little")


def _registers(opcode: int, result: int, left: int, right: int) -> bytes:
    return _word(opcode | result << 12 | left << 8 | right << 4)


def _immediate(opcode: int, register: int, base: int, value: int) -> bytes:
    return _word(opcode | (value & 0xFF) << 16 | base << 8 | register << 4)


_OR, _XOR, _ADD, _ADD_TIMES_4 = 0x200000, 0x300000, 0x800000, 0xA00000
_QUOTIENT, _REMAINDER, _MOVE_IF_ZERO = 0xD20000, 0xF20000, 0x830000
_LOAD, _STORE, _ADD_NUMBER = 0x2002, 0x6002, 0xC002
_ENTER, _RETURN, _SYSCALL = _word(0x004136), _word(0x000090), _word(0x005000)


def _move(result: int, source: int) -> bytes:
    return _registers(_OR, result, source, source)


def _set(register: int, value: int) -> bytes:
    """Set a register to a number below 2048, or to such a number times 2**16."""
    if value < 2048:
        return _immediate(0xA002, register, value >> 8, value)
    return _set(register, value >> 16) + _registers(0x110000, register, register, 0)


def _shift_right(register: int, bits: int) -> bytes:
    return _registers(0x210000 | bits >> 4 << 20, register, bits & 15, register)


def _address(register: int, address: int) -> bytes:
    """Load an address that lies a multiple of 256, and under 32 KB, above BASE."""
    high = _set(register, BASE >> 1) + _registers(_ADD, register, register, register)
    return high + _immediate(0xD002, register, register, address - BASE >> 8)


def _call(function: int, count: int, arguments: int) -> bytes:
    """Call `code(function, count, 0, arguments)` from these registers. The result is in a10."""
    passed = _move(10, function) + _move(11, count) + _set(12, 0) + _move(13, arguments)
    return passed + _immediate(_LOAD, 8, function, 2) + _word(0x0008E0)


def _system(number: int, descriptor: int) -> bytes:
    """Make a system call, with one byte at the stack's top for a read or a write."""
    return _set(2, number) + _set(6, descriptor) + _move(3, 1) + _set(4, 1) + _SYSCALL


def _floor_divide() -> bytes:
    """Divide, and take one off if there is a remainder whose sign is not the divisor's."""
    divided = _registers(_REMAINDER, 4, 2, 3) + _registers(_QUOTIENT, 2, 2, 3)
    sign = _registers(_XOR, 3, 3, 4) + _registers(_MOVE_IF_ZERO, 3, 4, 4) + _shift_right(3, 31)
    return divided + sign + _registers(_ADD, 2, 2, 3)


_BODIES = {
    3: _shift_right(2, 1),  # an object's value
    4: _registers(_ADD, 2, 2, 2) + _immediate(_ADD_NUMBER, 2, 2, 1),  # a value's object
    5: _set(2, 1),  # swap the globals
    7: _address(3, GLOBALS) + _registers(_ADD_TIMES_4, 2, 2, 3) + _immediate(_LOAD, 2, 2, 0),
    27: _call(2, 3, 4) + _move(2, 10),
    32: _set(2, 0),  # push an exception handler
    33: _set(2, 0),  # pop it
    46: _floor_divide(),
    49: _set(2, 0),  # setjmp
}
# By their place in MicroPython 1.25's `mp_fun_table`. A call of any other ends the program.
STAND_INS = {place: _ENTER + body + _RETURN for place, body in _BODIES.items()}


def executable(shared_descriptor: int) -> bytes:
    # The first overflow of the register window looks below the stack for the frame before.
    stack = _move(2, 1) + _immediate(_ADD_NUMBER, 1, 1, -64) + _immediate(_ADD_NUMBER, 3, 1, -12)
    stack += _immediate(_STORE, 2, 3, 0)
    share = _set(2, _MMAP) + _address(6, BASE) + _set(3, SIZE) + _set(4, 7)  # read, write, run
    share += _set(5, 0x11) + _set(8, shared_descriptor) + _set(9, 0) + _SYSCALL  # shared, fixed

    serve = _address(7, MAILBOX) + _immediate(_LOAD, 2, 7, 0) + _immediate(_LOAD, 3, 7, 1)
    serve += _immediate(_ADD_NUMBER, 4, 7, ARGUMENTS - MAILBOX) + _call(2, 3, 4)
    serve += _immediate(_STORE, 10, 7, 2) + _system(_WRITE, 1)
    leave_at_the_end = _word(0x000216 | len(serve) + 2 << 12)
    loop = _system(_READ, 0) + leave_at_the_end + serve
    loop += _word(0x000006 | -len(loop) - 4 << 6)
    return _elf(stack + share + loop + _system(_EXIT, 0))


def _elf(code: bytes) -> bytes:
    """Wrap code as a 32-bit little-endian ELF file for Xtensa (machine 94), in one segment."""
    head_bytes, size = 52 + 32, 52 + 32 + len(code)
    head = struct.pack("<HHIIIIIHHH6x", 2, 94, 1, START + head_bytes, 52, 0, 0x300, 52, 32, 1)
    segment = struct.pack("<8I", 1, 0, START, START, size, size, 5, 4096)
    return b"\x7fELF\x01\x01\x01".ljust(16, b"\0") + head + segment + code
