"""Webhooks from vendors."""

from fastapi import APIRouter

router = APIRouter()
