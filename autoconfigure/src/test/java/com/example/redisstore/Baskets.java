package com.example.redisstore;

import org.springframework.data.annotation.Id;
import org.springframework.data.redis.core.RedisHash;
import org.springframework.data.repository.CrudRepository;

public interface Baskets extends CrudRepository<Baskets.Basket, String> {

    @RedisHash
    record Basket(@Id String id) {}
}
