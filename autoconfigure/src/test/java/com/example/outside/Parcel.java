package com.example.outside;

/** A harmless class outside the application's packages. */
public record Parcel(String label) {}
