apiVersion: celpack.dev/v1
kind: Pack
name: widgets
version: 1.0.0
description: Grows a small widget, with a check whose verdict the test writes.
