"""PyInstaller's recipe for all three systems. bundle.py runs it, in a folder that holds `extras`."""

import py_compile
import sys
from importlib.metadata import version
from pathlib import Path

from PIL import Image
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import oddlens_resources

VERSION = version("oddlens")
SITE = Path(oddlens_resources.__file__).parent.parent
OURS = ("oddlens", "oddlens_gui", "oddlens_resources")
UNUSED_MODULES = [
    "PIL.AvifImagePlugin", "PySide6.QtNetwork", "hf_xet", "onnx.reference", "pip", "pydoc_data", "readline",
    "setuptools", "tkinter",
]
UNUSED_FILES = (
    "egldeviceintegrations", "libqeglfs", "Qt6EglF", "libqvnc", "qpdf", "virtualkeyboard", "plugins/generic",
    "Qt6Network", "Qt6Qml", "Qt6Quick", "/translations/", "opengl32sw", "libonnxruntime.", "onnxruntime.dll",
    "sklearn/datasets/", "pyqtgraph/examples", "fonts/codicon", "fonts/elusive", "fonts/fontawesome",
    "fonts/materialdesignicons5", "fonts/phosphor", "fonts/remixicon",
)
# Any other library of the system comes from the user's own, which suits their drivers, fonts and themes.
NOT_ON_EVERY_LINUX = [
    f"lib{name}.so*"
    for name in (
        "bz2", "crypto", "ffi", "lzma", "sqlite3", "ssl", "xcb-cursor", "xcb-icccm", "xcb-image", "xcb-keysyms",
        "xcb-render-util", "xcb-util",
    )
]


def draw_icon():
    image = QImage(1024, 1024, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(SITE / "oddlens_resources" / "icon.svg")).render(painter)
    path = Path("icon.icns" if sys.platform == "darwin" else "icon.ico").absolute()
    Image.frombytes("RGBA", (1024, 1024), bytes(image.constBits())).save(path)
    return str(path)


def bytecode():
    """An installed folder is read-only, so Python would otherwise compile our sources at every start."""
    for package in OURS:
        for source in (SITE / package).rglob("*.py"):
            mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
            compiled = Path(py_compile.compile(source, doraise=True, invalidation_mode=mode))
            yield str(compiled), str(compiled.parent.relative_to(SITE))


def windows_version():
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")[:3]), 0)
    words = {"FileDescription": "Oddlens", "ProductName": "Oddlens", "ProductVersion": VERSION}
    table = info.StringTable("080904B0", [info.StringStruct(*pair) for pair in words.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x0809, 0x04B0])])
    return info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language])


def used(files):
    return [file for file in files if not any(part in Path(file[0]).as_posix() for part in UNUSED_FILES)]


found = Analysis(
    [str(Path(SPECPATH, "launch.py"))],
    hiddenimports=[module for package in OURS for module in collect_submodules(package, on_error="raise")],
    datas=[
        *collect_data_files("oddlens_resources"),
        *copy_metadata("oddlens"),
        *bytecode(),
        (str(Path("extras").absolute()), "."),
    ],
    excludes=UNUSED_MODULES,
    # Numba caches a kernel only if its source file exists, and oddlens.compiled reads its own.
    module_collection_mode=dict.fromkeys(OURS, "py"),
    # The two programs then share the modules, instead of holding a copy each.
    noarchive=True,
)
if sys.platform == "linux":
    found.exclude_system_libraries(NOT_ON_EVERY_LINUX)
# This names the folder that the build ran in.
found.datas = [file for file in found.datas if not file[0].endswith("direct_url.json")]

icon = None if sys.platform == "linux" else draw_icon()
details = windows_version() if sys.platform == "win32" else None
modules = PYZ(found.pure)
programs = [
    EXE(modules, found.scripts, exclude_binaries=True, name=name, console=console, icon=icon, version=details)
    for name, console in (("oddlens", True), ("oddlens-gui", False))
]
folder = COLLECT(*programs, used(found.binaries), used(found.datas), name="oddlens")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Oddlens.app",
        icon=icon,
        version=VERSION,
        bundle_identifier="org.oddlens.Oddlens",
        info_plist={"CFBundleExecutable": "oddlens-gui", "LSBackgroundOnly": False},
    )
