"""From options to programs, objects, images and libraries: the cache, compiling and linking."""
