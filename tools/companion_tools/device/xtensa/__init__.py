"""The firmware's Xtensa machine code: compiling it, and running its viper functions under qemu.

The virtual board's process imports `emulator`, so that needs only the standard library.
"""
