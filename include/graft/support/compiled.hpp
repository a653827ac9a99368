// Lets the compiled library hold the bodies of graft's widest functions, its *entries*.
//
// From headers alone, an entry is an inline function. Linking `graft::driver` defines GRAFT_COMPILED, and then a header
// only declares its entries and leaves out their machinery. One source of the library defines those of each part.
#pragma once

#ifdef GRAFT_COMPILED
#define GRAFT_ENTRY
#else
#define GRAFT_ENTRY inline
#define GRAFT_DEFINES_CORE
#define GRAFT_DEFINES_IO
#define GRAFT_DEFINES_EVAL
#endif
