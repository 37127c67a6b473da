"""The services that the API declares."""

import importlib
import pkgutil

from google.protobuf.descriptor import ServiceDescriptor

from notelith import v1


def services() -> list[ServiceDescriptor]:
    """Every service of every `notelith.v1.*_service_pb2` module."""
    modules = pkgutil.iter_modules(v1.__path__, f"{v1.__name__}.")
    files = [
        importlib.import_module(module.name).DESCRIPTOR
        for module in modules
        if module.name.endswith("_service_pb2")
    ]
    return [service for file in files for service in file.services_by_name.values()]
