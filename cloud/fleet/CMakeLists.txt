cody_use(cjson libcjson)
cody_use(inih inih)
cody_use(microhttpd libmicrohttpd)
cody_use(pq libpq)
cody_use(sqlite sqlite3)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(cody-fleet STATIC ${sources})
target_link_libraries(cody-fleet PUBLIC cody-session cody-vm PkgConfig::cjson PkgConfig::inih
  PkgConfig::microhttpd PkgConfig::pq PkgConfig::sqlite)

add_executable(cody-cloud main.c)
target_link_libraries(cody-cloud PRIVATE cody-fleet)
