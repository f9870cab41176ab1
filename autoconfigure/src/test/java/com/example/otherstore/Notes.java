package com.example.otherstore;

import org.springframework.data.repository.CrudRepository;

/** A repository that is not for Redis. */
interface Notes extends CrudRepository<Notes.Note, Long> {

    record Note(Long id) {}
}
