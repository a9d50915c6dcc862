# CPack's settings: a Debian package for each of `components`.
set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL ${components})
set(CPACK_PACKAGE_CONTACT "The cody project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "records GPU workloads in a cloud, to replay without a GPU stack")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)

# debian_package(COMPONENT NAME DEPENDS DESCRIPTION)
function(debian_package component name depends description)
  install(FILES ../LICENSE DESTINATION share/doc/${name} RENAME copyright COMPONENT ${component})
  string(TOUPPER CPACK_DEBIAN_${component} prefix)
  set(${prefix}_PACKAGE_NAME ${name} PARENT_SCOPE)
  set(${prefix}_PACKAGE_DEPENDS "${depends}" PARENT_SCOPE)
  set(${prefix}_DESCRIPTION "${description}" PARENT_SCOPE)
endfunction()

set(same_client "cody (= ${PROJECT_VERSION})")
if(CMAKE_CROSSCOMPILING)
  # dpkg-shlibdeps cannot read an unpacked sysroot. A test holds these against the programs.
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
  set(client_libraries "libc6 (>= 2.36), libcjson1, libexif12, libjson-c5, \
libpcre2-8-0, libpng16-16, libprotobuf-c1, libssl3, libuv1, libzimg2, zlib1g")
  set(runner_libraries ", libegl1, libgles2")
  set(jpeg_terms ${CMAKE_SYSROOT}/usr/share/doc/libjpeg62-turbo-dev/copyright)
  install(FILES ${jpeg_terms} DESTINATION share/doc/cody RENAME copyright.libjpeg COMPONENT client)
  install(FILES ${jpeg_terms} DESTINATION share/doc/libcody0 RENAME copyright.libjpeg
    COMPONENT shared)
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()

debian_package(client cody "${client_libraries}"
  "The cody command and gpushimd: all that a device needs to record and replay.")
set(CPACK_DEBIAN_CLIENT_PACKAGE_SUGGESTS
  "cody-broker, cody-cloud, cody-gpu-dkms, cody-opencl-icd, cody-runner")
debian_package(shared libcody0 "${client_libraries}"
  "The shared library, which packs, records and runs models.")
set(CPACK_DEBIAN_SHARED_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_SHARED_PACKAGE_SUGGESTS cody-cloud)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(same_library "libcody0 (= ${PROJECT_VERSION})")
debian_package(opencl cody-opencl-icd "${same_library}, ocl-icd-libopencl1 | libopencl1"
  "The OpenCL driver, on which `cody exec` runs unmodified programs.")
set(CPACK_DEBIAN_OPENCL_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_OPENCL_PACKAGE_SHLIBDEPS OFF)
set(CPACK_DEBIAN_OPENCL_PACKAGE_SUGGESTS "cody, cody-cloud")
debian_package(python python3-cody "${same_library}, python3 (>= 3.9), python3-numpy"
  "The Python package, with onnxruntime's interface.")
set(CPACK_DEBIAN_PYTHON_PACKAGE_SECTION python)
set(CPACK_DEBIAN_PYTHON_PACKAGE_SHLIBDEPS OFF)
set(CPACK_DEBIAN_PYTHON_PACKAGE_SUGGESTS "cody-cloud, python3-onnx")
debian_package(library libcody-dev
  "${same_library}, libprotobuf-c-dev, libssl-dev, pkg-config, zlib1g-dev"
  "cody.h, the replayer's archives and headers, and files for pkg-config and CMake.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SHLIBDEPS OFF)
if(runner IN_LIST components)
  debian_package(runner cody-runner "${same_client}${runner_libraries}"
    "For `cody run --host`: runs a model on the machine's own GPU stack.")
endif()
if(cloud IN_LIST components)
  debian_package(cloud cody-cloud "${same_client}, qemu-system-arm"
    "The recording cloud, with its guest image of Debian's arm64 kernel and Mesa.")
  set(CPACK_DEBIAN_CLOUD_PACKAGE_SECTION net)
  debian_package(broker cody-broker "${same_client}"
    "A model owner's key service, which publishes bundles and leases their keys.")
  set(CPACK_DEBIAN_BROKER_PACKAGE_SECTION net)
endif()

set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
