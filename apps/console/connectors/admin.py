"""Connections, connectors, outside tools and launch arguments in the admin."""

from django.contrib import admin

from apps.connectors.models import Argument, Connection, Connector, OutsideTool
from apps.console.connectors.arguments import ArgumentAdmin
from apps.console.connectors.catalogue import ConnectorAdmin
from apps.console.connectors.connections import ConnectionAdmin
from apps.console.connectors.tools import OutsideToolAdmin

admin.site.register(Argument, ArgumentAdmin)
admin.site.register(Connection, ConnectionAdmin)
admin.site.register(Connector, ConnectorAdmin)
admin.site.register(OutsideTool, OutsideToolAdmin)
