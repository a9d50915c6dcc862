add_library(cody-gpushim STATIC gpushim.c run.c shadow.c spool.c)
target_link_libraries(cody-gpushim PUBLIC cody-net cody-replay)
