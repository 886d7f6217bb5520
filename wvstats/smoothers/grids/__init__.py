"""Families of models with two complexity axes, each read off its largest fit."""
