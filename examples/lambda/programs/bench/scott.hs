{-# LANGUAGE RankNTypes #-}

newtype Scott = Scott {match :: forall r. r -> (Scott -> r) -> r}

zero :: Scott
zero = Scott (\z _ -> z)

suc, fib :: Scott -> Scott
suc n = Scott (\_ s -> s n)
fib n = match n zero (\p -> match p (suc zero) (\q -> add (fib p) (fib q)))

add :: Scott -> Scott -> Scott
add m n = match m n (\p -> suc (add p n))

numeral :: Integer -> Scott
numeral n = if n == 0 then zero else suc (numeral (n - 1))

count :: Integer -> Scott -> Integer
count total n = total `seq` match n total (\p -> count (total + 1) p)

main :: IO ()
main = print (count 0 (fib (numeral 25)))
