"""Stages that change colour: conversion between spaces, and the display transform."""
