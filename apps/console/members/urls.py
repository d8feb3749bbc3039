from django.urls import path

from apps.console.members import views

app_name = "members"
urlpatterns = [
    path("", views.home, name="home"),
    path("start/", views.start, name="start"),
    path("connect/", views.connect, name="connect"),
    path("pipelines/<slug:slug>/connect/", views.connect, name="connect"),
    path("keys/", views.keys, name="keys"),
    path("keys/<int:pk>/revoke/", views.revoke_key, name="revoke_key"),
    path("applications/<int:pk>/", views.choose_pipelines, name="choose_pipelines"),
    path("applications/<int:pk>/disconnect/", views.disconnect, name="disconnect"),
]
