/* Start-up code and Linux system calls for C programs that use picolibc. Compile it with the program:
 *
 *   riscv64-unknown-elf-gcc -march=rv32imfd -mabi=ilp32d --specs=picolibc.specs -nostartfiles \
 *       -O2 -g -o program.elf program.c runtime.c
 *
 * The executable runs under Tickwork and under qemu-riscv32.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SYS_OPENAT = 56, SYS_CLOSE = 57, SYS_LLSEEK = 62, SYS_READ = 63, SYS_WRITE = 64 };
enum { SYS_EXIT = 93, SYS_BRK = 214 };
enum { LINUX_CREATE = 0100, LINUX_EXCLUSIVE = 0200, LINUX_TRUNCATE = 01000, LINUX_APPEND = 02000 };
enum { LINUX_WORKING_DIRECTORY = -100, FILE_PERMISSIONS = 0666 };
enum { BUFFER_SIZE = 512, PAGE_SIZE = 4096, MAX_ERROR_NUMBER = 4095, SIGNAL_EXIT_BASE = 128 };

extern int main(int argc, char **argv);
extern void __libc_init_array(void);
extern char __bss_start[], __bss_end[];

/* picolibc's linker script assumes a microcontroller with 64 KiB of code and 32 KiB of data,
 * unless these two symbols are defined. */
__asm__(".globl __flash_size, __ram_size\n"
        ".set __flash_size, 0x10000000\n"
        ".set __ram_size, 0x10000000\n");

/* The entry point sets the global and thread pointers. The stack holds argc, and then argv. */
__asm__(".pushsection .text.init.enter, \"ax\"\n"
        ".globl _start\n"
        ".type _start, @function\n"
        "_start:\n"
        ".option push\n"
        ".option norelax\n"
        "    la gp, __global_pointer$\n"
        ".option pop\n"
        "    la tp, __tls_base\n"
        "    lw a0, 0(sp)\n"
        "    addi a1, sp, 4\n"
        "    call __run_main\n"
        ".size _start, . - _start\n"
        ".popsection\n");

__attribute__((used)) void __run_main(int argc, char **argv) {
    /* With this linker script, QEMU maps the last page of .data over the start of .bss. */
    uintptr_t start = ((uintptr_t)__bss_start + 3) / 4 * 4;
    uintptr_t end = (start + PAGE_SIZE - 1) / PAGE_SIZE * PAGE_SIZE;
    if (end > (uintptr_t)__bss_end)
        end = (uintptr_t)__bss_end;
    for (uintptr_t address = start; address < end; address += 4)
        *(volatile uint32_t *)address = 0;
    __libc_init_array();
    exit(main(argc, argv));
}

static long invoke_long_system_call(long number, long first, long second, long third, long fourth, long fifth) {
    register long a0 __asm__("a0") = first;
    register long a1 __asm__("a1") = second;
    register long a2 __asm__("a2") = third;
    register long a3 __asm__("a3") = fourth;
    register long a4 __asm__("a4") = fifth;
    register long a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a7) : "memory");
    return a0;
}

static long invoke_system_call(long number, long first, long second, long third) {
    return invoke_long_system_call(number, first, second, third, 0, 0);
}

/* Converts Linux's negative error number in `result` to -1 and errno. */
static long convert_result(long result) {
    if (result < 0 && result >= -MAX_ERROR_NUMBER) {
        errno = -result;
        return -1;
    }
    return result;
}

ssize_t read(int descriptor, void *buffer, size_t size) {
    return convert_result(invoke_system_call(SYS_READ, descriptor, (long)buffer, size));
}

ssize_t write(int descriptor, const void *buffer, size_t size) {
    return convert_result(invoke_system_call(SYS_WRITE, descriptor, (long)buffer, size));
}

/* picolibc's flags need not have the values of Linux. */
int open(const char *path, int flags, ...) {
    int linux_flags = flags & O_ACCMODE;
    linux_flags |= (flags & O_CREAT ? LINUX_CREATE : 0) | (flags & O_EXCL ? LINUX_EXCLUSIVE : 0);
    linux_flags |= (flags & O_TRUNC ? LINUX_TRUNCATE : 0) | (flags & O_APPEND ? LINUX_APPEND : 0);
    return convert_result(invoke_long_system_call(SYS_OPENAT, LINUX_WORKING_DIRECTORY, (long)path, linux_flags,
                                                  FILE_PERMISSIONS, 0));
}

/* Linux takes the offset as two words, and stores the new position in memory. */
off_t lseek(int descriptor, off_t offset, int origin) {
    int64_t position;
    long result = invoke_long_system_call(SYS_LLSEEK, descriptor, (int64_t)offset >> 32, offset, (long)&position, origin);
    return convert_result(result) < 0 ? -1 : position;
}

int close(int descriptor) {
    return convert_result(invoke_system_call(SYS_CLOSE, descriptor, 0, 0));
}

void *sbrk(ptrdiff_t increment) {
    static uintptr_t program_break;
    if (program_break == 0)
        program_break = invoke_system_call(SYS_BRK, 0, 0, 0);
    uintptr_t previous_break = program_break;
    uintptr_t requested_break = previous_break + increment;
    program_break = invoke_system_call(SYS_BRK, requested_break, 0, 0);
    if (program_break != requested_break) {
        errno = ENOMEM;
        return (void *)-1;
    }
    return (void *)previous_break;
}

/* Standard output is line-buffered, so the lines that precede a fault are not lost. */
static char output_buffer[BUFFER_SIZE];
static int output_length;

static int flush_output(FILE *stream) {
    (void)stream;
    int length = output_length;
    output_length = 0;
    for (int offset = 0; offset < length;) {
        ssize_t written_count = write(STDOUT_FILENO, output_buffer + offset, length - offset);
        if (written_count <= 0)
            return EOF;
        offset += written_count;
    }
    return 0;
}

static int put_output_character(char character, FILE *stream) {
    output_buffer[output_length++] = character;
    if ((character == '\n' || output_length == BUFFER_SIZE) && flush_output(stream) == EOF)
        return EOF;
    return (unsigned char)character;
}

static int put_error_character(char character, FILE *stream) {
    flush_output(stream);
    return write(STDERR_FILENO, &character, 1) == 1 ? (unsigned char)character : EOF;
}

static int get_input_character(FILE *stream) {
    static unsigned char buffer[BUFFER_SIZE];
    static ssize_t length, offset;
    if (offset >= length) {
        /* A prompt has no line end, and must appear before the program waits. */
        flush_output(stream);
        offset = 0;
        length = read(STDIN_FILENO, buffer, BUFFER_SIZE);
        if (length <= 0)
            return length == 0 ? _FDEV_EOF : _FDEV_ERR;
    }
    return buffer[offset++];
}

static FILE input_stream = FDEV_SETUP_STREAM(NULL, get_input_character, NULL, _FDEV_SETUP_READ);
static FILE output_stream = FDEV_SETUP_STREAM(put_output_character, NULL, flush_output, _FDEV_SETUP_WRITE);
static FILE error_stream = FDEV_SETUP_STREAM(put_error_character, NULL, NULL, _FDEV_SETUP_WRITE);

FILE *const stdin = &input_stream;
FILE *const stdout = &output_stream;
FILE *const stderr = &error_stream;

void _exit(int status) {
    flush_output(stdout);
    for (;;)
        invoke_system_call(SYS_EXIT, status, 0, 0);
}

/* abort() and assert() send a signal to the process. It exits with the status that a shell reports. */
pid_t getpid(void) {
    return 1;
}

int kill(pid_t process, int signal_number) {
    (void)process;
    _exit(SIGNAL_EXIT_BASE + signal_number);
}
