/* A board script in the usual style, with most of the syntax that firmware and kernels use. */
OUTPUT_FORMAT("elf64-x86-64", "elf64-x86-64", "elf64-x86-64")
OUTPUT_ARCH(i386:x86-64)
ENTRY(reset)
EXTERN(vectors, build_id)

MEMORY
{
  FLASH (rx)  : ORIGIN = 0x08000000, LENGTH = 512K
  RAM   (!rx) : org = 0x20000000, len = 128K - 4
}
PHDRS { text PT_LOAD FLAGS(5); data PT_LOAD; }
REGION_ALIAS("CODE", FLASH);

stack_size = DEFINED(wanted_stack) ? wanted_stack : 0x400;
stack_top = ORIGIN(RAM) + LENGTH(RAM);
ticks = ticks64;
PROVIDE(nmi = default_handler);
PROVIDE(unused_irq = spare_handler);

SECTIONS
{
  .vectors ORIGIN(FLASH) : ALIGN(4) { KEEP(*(.vectors)) } >CODE :text =0xffff
  .text : {
    *(.text .text.*)   /* code */
    *(EXCLUDE_FILE(*crtend.o *crtend?.o) .ctors)
    . = ALIGN(8);
    PROVIDE_HIDDEN (init_start = .);
    KEEP (*(SORT_BY_INIT_PRIORITY(.init_array.*), .init_array))
    KEEP (SORT(*)(.initcall[0-7].init))
    *libboot.a:*(.rodata*)
    LONG(0) QUAD((text_end - .) / 8);
    text_end = .;
  } > FLASH
  data_load = LOADADDR(.data);
  .data : AT(ADDR(.text) + SIZEOF(.text)) { data_start = .; *(.data*) CONSTRUCTORS . += 4; } > RAM :data
  OVERLAY : NOCROSSREFS { .bank0 { *(.bank0) } .bank1 { *(.bank1) } } > RAM
  .bss (NOLOAD) : { *(.bss*) *(COMMON) } >RAM AT> RAM = 0
  /DISCARD/ : { *(.exit.text) *(.comment) }
  .debug_info 0 : { *(.debug_info) }
  ASSERT(SIZEOF(.bss) < 64K, "too much (zeroed) data")
}
. = ASSERT(text_end <= 0x08080000, "the image is too large");
