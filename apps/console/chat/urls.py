from django.urls import path

from apps.console.chat import documents, views
from apps.console.scenarios import cards

app_name = "chat"
urlpatterns = [
    path("pipelines/<slug:slug>/chat/", views.start, {"is_test": False}, name="chat"),
    path("pipelines/<slug:slug>/test/", views.start, {"is_test": True}, name="test"),
    path("conversations/<uuid:pk>/", views.go_on, name="conversation"),
    path("conversations/<uuid:pk>/stop/", views.stop, name="stop"),
    path("conversations/<uuid:pk>/delete/", views.delete, name="delete"),
    path("conversations/<uuid:pk>/runs/<int:run_id>/cancel/", cards.cancel, name="cancel_run"),
    path("pipelines/<slug:slug>/documents/", documents.documents, name="documents"),
    path("pipelines/<slug:slug>/documents/<uuid:batch>/", documents.batch, name="batch"),
    path("pipelines/<slug:slug>/documents/<uuid:batch>/stop/", documents.stop, name="stop_batch"),
    path("pipelines/<slug:slug>/documents/<uuid:batch>/workbook/", documents.workbook, name="workbook"),
]
