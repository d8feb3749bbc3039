from django.urls import include, path, re_path
from django.views.i18n import set_language

from apps.console import manual
from apps.console.sources import cited_rows

urlpatterns = [
    path("language/", set_language, name="set_language"),
    path("manual/", manual.contents, name="manual_contents"),
    re_path(rf"^manual/(?P<name>{manual.IMAGE})\Z", manual.image),
    re_path(rf"^manual/(?P<page>{manual.PAGE})\Z", manual.show, name="manual"),
    path("sources/<str:token>/", cited_rows, name="cited_rows"),
    path("", include("apps.console.members.urls")),
    path("", include("apps.console.upload.urls")),
    path("", include("apps.console.chat.urls")),
]
