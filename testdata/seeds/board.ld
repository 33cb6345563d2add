/* Uses most of what a script can say. */
ENTRY(main)
EXTERN(measure)
GROUP(library.o)
MEMORY { flash (rx) : ORIGIN = 0x8000, LENGTH = 64K }
SECTIONS {
  .text : { KEEP(*(.vectors)) *(SORT(.text.*)) . = ALIGN(4); _etext = .; } > flash
  PROVIDE(stack = DEFINED(top) ? top : ORIGIN(flash) + (LENGTH(flash) << 1));
  _Znwm = 1; _ZdlPvm = 2; __cxa_begin_catch = 3; __cxa_end_catch = 4; __gxx_personality_v0 = 5; _ZTIi = 6;
  _ZTVN10__cxxabiv117__class_type_infoE = 7; _ZTVN10__cxxabiv121__vmi_class_type_infoE = 8;
  /DISCARD/ : { *(.note*) }
}
